"""The findings as JSON. Scripts depend on these names."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.gate.results import Gate
from doe.analysis.hotspots.results import Hotspots
from doe.report.display import Analysis
from doe.report.strict_json import to_json

FOR_RESPONSES = (
    "effects",
    "interactions",
    "comparisons",
    "simple_comparisons",
    "best",
    "optimum",
    "required",
    "drift",
    "strays",
    "advice",
    "confounded",
    "erratic",
    "disparities",
    "zeros",
    "queueing",
)
FOR_FIGURES = ("column", "fit", "surfaces")


def findings_json(findings: Analysis) -> str:
    contradictions = findings.meta.contradictions if findings.meta else {}
    reading = {"inferred": findings.inferred, "notes": findings.notes, "contradictions": contradictions}
    return to_json(_document(findings) | reading)


def _document(findings: Findings) -> dict[str, Any]:
    structure, study, gate = findings.structure, findings.metrics, findings.gate
    return {
        "rows": findings.rows,
        "roles": {
            "factors": structure.factors,
            "response": structure.responses,
            "metrics": structure.metrics,
            "maximize": sorted(structure.maximize),
            "block": structure.block,
            "plots": structure.plots,
        },
        "design": structure.design,
        "looks": findings.looks,
        "provisional": findings.provisional,
        "anova": {name: _entry(table, name in structure.responses) for name, table in findings.anova.items()},
        "constant": findings.constant,
        "moves": findings.moves.to_dict("index"),
        "pca": study.pca,
        "subset": study.subset,
        "best_subsets": study.best_subsets,
        "correlations": study.correlations,
        "restating": study.restating,
        "preparation": study.preparation,
        "front": findings.front,
        "why": findings.explanations,
        "hotspots": [_hotspots(entry) for entry in findings.hotspots],
        "failures": {"levels": findings.failing_levels, "settings": findings.failing_settings},
        "gate": gate and _gate(gate),
        "unshuffled": findings.unshuffled,
        "miscounted": findings.miscounted,
        "next": findings.next_steps,
        "groups": {name: _document(group) for name, group in findings.groups.items()},
    }


def _entry(table: Anova, response: bool) -> dict[str, Any]:
    hidden: Collection[str] = FOR_FIGURES if response else FOR_FIGURES + FOR_RESPONSES
    entries = {entry.name: getattr(table, entry.name) for entry in fields(table) if entry.name not in hidden}
    return entries | {"outliers": table.outliers} if response else entries


def _hotspots(found: Hotspots) -> dict[str, Any]:
    return {entry.name: getattr(found, entry.name) for entry in fields(found) if entry.name != "run_weights"}


def _gate(gate: Gate) -> dict[str, Any]:
    rest = {entry.name: getattr(gate, entry.name) for entry in fields(gate) if entry.name != "outcomes"}
    return {"outcome": gate.outcome, "levels": gate.outcomes, **rest}
