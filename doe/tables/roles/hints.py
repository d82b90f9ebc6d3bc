"""What a heading suggests about its column's role, in a table that declares none."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from doe.analysis.structure import Scaling
from doe.tables.roles.guess import unit_in_name
from doe.tables.roles.words import anywhere, words_of


class Hint(Enum):
    REMARK = auto()
    """A date, a seed or a note."""
    IDENTIFIER = auto()
    """A factor if its values repeat, as in `gpu_id`."""
    REPETITION = auto()
    """The number of a repeat."""
    RUN_COUNT = auto()
    """How many runs a row sums up."""
    SPREAD = auto()
    EXTREME = auto()
    """A minimum, a maximum or a percentile."""
    SETTING = auto()
    VERDICT = auto()
    """What a script made of the run: whether it was right, or who won."""
    RESULT = auto()
    """A measurement that does not say of what."""
    NONE = auto()


DEVIATION = r"std|std_?dev|stdev|sd|sigma|standard_deviation|deviation|dev"
SPREAD = rf"{DEVIATION}|sem|se|std_?err|standard_error|err|ci\d*|confidence|variance|var|cv|rsd|mad|iqr"
KNOB = r"block|tile|batch|chunk|buffer|window|page|key|value|group|pool|cache|queue"
CHOICE = (
    r"(method|algo|algorithm|impl|implementation|variant|version|config|configuration|model|library|language|function|"
    r"command|program|solver|backend|framework|engine|approach|strategy|mode|structure|database)(_name)?"
)
PATTERNS = {
    Hint.REMARK: r"(.*_)?(pid|seed|notes?|comments?|remarks?|checksum|hash|(time_?stamp|date_?time)(_utc|_[mun]?s)?)|"
    r"time_?stamp_.*|.*(?<!up)(?<!vali)(?<!candi)date|(?!.*(to_end|cold|warm|front|back))(.*_)?(start|end|begin|finish)(_time)?"
    r"|.*_at|"
    r"(time_)?offset_([mun]?s|sec|seconds)|time_offset",
    Hint.REPETITION: r"((test|number_of)_)?"
    r"(rep|repeat|repetition|replicate|replica|run|trial|iter|iteration|sample|round|block|attempt|epoch|execution|try)"
    r"(_?(id|idx|no|nr|num|number|index))?",
    Hint.IDENTIFIER: r"(.*_)?(u?u?id|index)|ids|row|ordinal|no|nr|idx|",
    Hint.RUN_COUNT: r"((n|num|number_of|successful|valid|ok|measured|timed)_?)?"
    r"(runs|samples|reps|repeats|repetitions|replicates|trials|rounds)|"
    r"(run|sample|trial)_count",
    Hint.SPREAD: "(?!.*(threshold|level))" + anywhere(SPREAD) + r"|((score|time|mean)_)?error(_\d.*|_[mun]?s)?",
    Hint.EXTREME: anywhere(r"(min|max)(imum)?_([a-z]*_?time|latency|lat|duration|[mun]?s|sec|seconds|bw|bandwidth)")
    + r"|(?!(runtime|elapsed|duration|wall|walltime)_min)(.*_)?(min|max)(imum)?(_[mun]?s)?|"
    + anywhere(r"p(?!50)\d\d+|q[13]|\d+th|percentile|lower|upper|fastest|slowest|worst"),
    Hint.SETTING: anywhere(r"time_?out|limit|budget|interval|warm_?up|sleep|param|parameter|threshold|target")
    + rf"|(.*_)?({KNOB})_?size(_[xyz]|_bytes|_[kmg]i?b)?|{CHOICE}|(.*_)?threads?|name|label|"
    r"batch|tile|chunk|stride|unroll|depth|width|height|level|concurrency|clients|connections|users|bytes|[kp]|n[xyz]|"
    r"((n|num)_?)?(iterations|iters|steps)",
    Hint.VERDICT: anywhere(
        r"verified|verification|correct(ness)?|valid(ated|ation)?|match(es)?|winner|faster|converged"
    ),
    Hint.RESULT: r"y|value|result|score|response|measurement|cost|total|(stats?_)?(mean|avg|average|median)",
}
COMPILED = {hint: re.compile(pattern) for hint, pattern in PATTERNS.items()}

SERIAL = re.compile(anywhere(r"seq|se[cq]u?en[ctz]i\w+|seriale?|single_?thread(ed)?"))
COMPARISON = re.compile(anywhere(r"change|diff\w*|delta|ratio|speed_?up|improvement|gain|vs|relative"))
STANDARD_DEVIATION = re.compile(anywhere(DEVIATION))
CENTRE = re.compile(r"mean|avg|average|median|med|p50|best")
WHOLE = re.compile(r"total|overall|elapsed|wall|walltime|wallclock|real|runtime|e2e|end|to|exec|execution|run|running")
GENERIC = re.compile(
    r"time|times|timings?|duration|taken|clock|took|latency|of|in|en|per|op|iter|[mun]?s|[mun]?secs?|\w*seconds|millis"
)
QUALIFIER = re.compile(rf"{CENTRE.pattern}|{GENERIC.pattern}|{SPREAD}|standard|error|low|high|\d+")
PHASE = re.compile(
    r"set_?up|init\w*|load\w*|read|write|io|ingest\w*|process(ing)?|(de)?comp|generat\w+|comm\w*|solve|assembl\w+|compil\w+|build|link|pars\w+|"
    r"enc|dec|scatter|gather|(all)?reduce|bcast|exchange|halo|"
    r"copy|memcpy|transfer|h2d|d2h|train\w*|infer\w*|(en|de)cod\w+|(de)?compress\w*|(en|de)crypt\w*|idle|wait|"
    r"pre(?!sto|act)\w*|post(?!gre)\w*|"
    r"gc|user|usr|sys|system|sync|alloc\w*|overhead|teardown|startup|query|search|insert|verif\w+|other|"
    r"audio|video|ttft|tpot|itl|jitter|queue|diff|difference|delta|saved|lookup|find|delete|remove|update|warmup|htod|dtoh"
)
"""Parts of one run, or the length of its input, as opposed to alternatives."""

HOW_MANY = r"((n|nb|no|num|number|total|max)_?(of_)?)?"
THINGS = r"element|item|row|record|particle|atom|point|cell|key|dof|unknown|string|document|object|edge"
WORKERS = re.compile(
    rf"{HOW_MANY}((omp|mpi|cpu|worker|openmp)_?)?{HOW_MANY}"
    r"(threads?|ranks|nodes|procs?|process(es|ors)?|cores?|cpus|gpus|workers?|tasks|jobs|pes|goroutines|executors)"
    r"(_?(count|num|number|used)|_per_(task|node|rank|proc|process))?"
    r"|np|nt|mpi|omp|parallelism|gomaxprocs|world_size|comm_size|(node|gpu|cpu|rank)_count"
)
SIZE = re.compile(
    r"n|n_?tot(al)?|((problem|input|data|dataset|array|matrix|mat|vector|list|grid|mesh|message|msg|file|payload|image|"
    r"string|text|sequence|seq|collection|corpus|graph)_?)?"
    r"(size|length|len|dim|dimension|resolution)(_(in_)?(n|nxn|bytes|[kmg]?i?b|elements))?|(len|length)_[a-z]|"
    rf"{HOW_MANY}({THINGS}|bodie|vertice)s|({THINGS})s?_count|n?dof"
)
WORKLOAD = re.compile(
    r"(benchmark|bench|test|test_?case|case|workload|input|input_file|file|data_?set|kernel|problem|instance|matrix|"
    r"mesh|deck|graph|query|scenario|app|application|operation|op|region|callpath|machine|host|system|cluster|task|"
    r"image|endpoint|distribution|trace|stage|phase|question|shape)(_?(name|id|type|kind))?|"
    r"(data|array|list|input|dataset)_(type|kind|pattern|order|distribution)"
)
SYMBOL = re.compile(r"\([npNP]\)$")
"""As in `Number of tasks (p)`."""


def guess_scaling(name: str, *, numeric: bool) -> Scaling | None:
    """What a column of this name changes. A block size or a tile size is a choice, and no size of the problem."""
    words = words_of(name)
    # As in `Input size (tokens)`.
    unbracketed = words if unit_in_name(name) else words_of(name.partition("(")[0])
    if numeric and WORKERS.fullmatch(words_of(SYMBOL.sub("", name))):
        return Scaling.WORKERS
    if numeric and (SIZE.fullmatch(words) or SIZE.fullmatch(unbracketed)):
        return Scaling.SIZE
    if WORKLOAD.fullmatch(words) or SIZE.fullmatch(words):
        return Scaling.WORKLOAD
    return None


@lru_cache(maxsize=16384)
def hint_of(name: str) -> Hint:
    if guess_scaling(name, numeric=True):
        return Hint.SETTING
    words = words_of(name)
    return next((hint for hint, pattern in COMPILED.items() if pattern.fullmatch(words)), Hint.NONE)


@lru_cache(maxsize=16384)
def subject_of(name: str) -> frozenset[str]:
    """The words that say what was measured, without those for the statistic or the unit."""
    return frozenset(word for word in words_of(name).split("_") if not QUALIFIER.fullmatch(word))


def deviations_of(measurement: str, names: Iterable[str]) -> list[str]:
    """The headings that may be of this measurement's standard deviation."""
    deviations = [name for name in names if name != measurement and STANDARD_DEVIATION.fullmatch(words_of(name))]
    return [name for name in deviations if subject_of(name) <= subject_of(measurement)]
