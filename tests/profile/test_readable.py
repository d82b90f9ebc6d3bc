import pytest
from hypothesis import given
from hypothesis import strategies as st

from doe.profile.readable import readable, simplified


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("pack", "pack"),
        ("pack.constprop.0.isra.0", "pack"),
        ("smooth._omp_fn.1", "smooth"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("__GI___libc_free", "__libc_free"),
        ("_ZN4mesh6refineEl", "mesh::refine"),
        ("_ZN4mesh6refineEl.cold", "mesh::refine"),
        ("_ZN12_GLOBAL__N_14stepEv", "step"),
        ("_ZNK4Grid4nameB5cxx11Ev", "Grid::name"),
        ("_ZNSt6vectorIdSaIdEE9push_backERKd", "std::vector::push_back"),
        ("_Z3maxIiEPKT_S0_S0_", "max"),
        ("_ZNK3VecIdEclEi", "Vec::operator()"),
        ("_ZlsIiEbR3VecIT_ES1_", "operator<<"),
        ("_ZltRK1AS1_", "operator<"),
        ("_ZNK3VeccvdEv", "Vec::operator double"),
        ("_Znam", "operator new[]"),
        ("_ZZ4mainENKUliE_clEi", "main::{lambda}::operator()"),
        ("__solver_MOD_smooth", "solver::smooth"),
        ("solver_mp_smooth_", "solver::smooth"),
        ("dgemm_", "dgemm"),
        ("_ZN4mesh6refine17h0123456789abcdefE", "mesh::refine"),
        ("_ZN4mesh4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "mesh::main::{{closure}}"),
        ("_ZN41_$LT$m..Grid$LT$T$GT$$u20$as$u20$m..S$GT$4step17h0123456789abcdefE", "m::Grid::step"),
        ("_RNvCs1234_4mesh6refine", "mesh::refine"),
        ("sync.(*Mutex).Lock", "sync.Mutex.Lock"),
        ("example.org/m.(*Heap[go.shape.struct { a []int }]).Push.func1", "example.org/m.Heap.Push.func1"),
        ("slices.Sort[...]", "slices.Sort"),
        ("_Znot mangled", "_Znot mangled"),
    ],
)
def test_a_symbol_gets_the_name_in_its_source(symbol, name):
    assert readable(symbol) == name


@pytest.mark.parametrize(
    ("demangled", "name"),
    [
        ("main::{lambda(int)#1}::operator()(int) const", "main::{lambda}::operator()"),
        ("double norm<double>(std::vector<double> const&) [clone .isra.0]", "norm"),
        ("long Main.fib(int)", "Main.fib"),
        ("(below main)", "(below main)"),
    ],
)
def test_other_tools_names_come_to_the_same(demangled, name):
    assert simplified(demangled) == name


@given(st.text("_ZRN$<>():. &uoperath017", min_size=1))
def test_any_symbol_gives_some_name(symbol):
    assert isinstance(readable(symbol), str)
