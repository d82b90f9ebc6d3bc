"""Errors of `doe.predict` beside Extra-P's and a plain power law's: `python benchmarks/prediction.py FOLDER`.

`prediction_tables.py` and `prediction_fresh.py` fill FOLDER and name each table's origin. A scaling table has the
columns `case`, the sizes, `time` and `asked`, which marks the rows to predict from the others. The constants in
`doe/prediction/models/prior.py` were fitted to FOLDER/calibration, and to none of FOLDER/fresh.
FOLDER/machines_spec2017.csv (processor, application, features, time) is from spec.org, through
github.com/ashtou/spec17-ml.

Needs Extra-P's library: `pip install --no-deps extrap`, then marshmallow<4, tqdm, pycubexr, kaitaistruct and sympy.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from extrap.entities.callpath import Callpath
from extrap.entities.coordinate import Coordinate
from extrap.entities.experiment import Experiment
from extrap.entities.measurement import Measurement
from extrap.entities.metric import Metric
from extrap.entities.parameter import Parameter
from extrap.modelers.model_generator import ModelGenerator
from extrap.modelers.single_parameter.basic import SingleParameterModeler

import doe


def extra_p(train, query, factors):
    """With its defaults, but with negative exponents for a curve that falls, which it could not follow otherwise."""
    experiment, path, metric = Experiment(), Callpath("main"), Metric("time")
    experiment.add_callpath(path)
    experiment.add_metric(metric)
    for name in factors:
        experiment.add_parameter(Parameter(name))
    for point, runs in train.groupby(factors):
        coordinate = Coordinate(*map(float, point))
        experiment.add_coordinate(coordinate)
        experiment.add_measurement(Measurement(coordinate, path, metric, runs.time.to_numpy()))
    if len(factors) == 1 and np.polyfit(np.log(train[factors[0]]), np.log(train.time), 1)[0] < -0.2:
        modeler = SingleParameterModeler()
        modeler.allow_negative_exponents = True
        generator = ModelGenerator(experiment, modeler=modeler)
    else:
        generator = ModelGenerator(experiment)
    generator.model_all()
    law = generator.models[path, metric].hypothesis.function
    points = query[factors].to_numpy(float)
    return pd.Series(
        [np.ravel(law.evaluate(point if len(point) > 1 else point[0]))[0] for point in points], query.index
    )


def scores(rows):
    errors = {
        name: (rows[name] / rows.time - 1).abs().mean() for name in ("predicted", "extra_p", "baseline") if name in rows
    }
    width = ((rows.high - rows.low) / rows.time).median()
    return errors | {"coverage": rows.time.between(rows.low, rows.high).mean(), "width": width}


def scaling(path):
    table = pd.read_csv(path)
    factors = list(table.columns.drop(["case", "time", "asked"]))
    train = table[~table.asked].drop(columns="asked")
    query = table[table.asked].groupby(["case", *factors], as_index=False).time.mean()
    response = "peak_rss_kib" if path.stem.startswith("memory") else "time"
    start = time.process_time()
    rows = doe.predict(
        train.rename(columns={"time": response}), query, response=response, factors=factors, by=["case"]
    ).table
    middle = time.process_time()
    rows["extra_p"] = pd.concat(extra_p(train[train.case == key], own, factors) for key, own in query.groupby("case"))
    found = scores(rows)
    # The 99% point of --time-limit, unrounded, from the 95% point and Student's t with 4 degrees of freedom.
    found["in_limit"] = (rows.time <= rows.predicted * (rows.high / rows.predicted) ** (3.747 / 2.132)).mean()
    seconds = {"doe_s": middle - start, "extra_p_s": time.process_time() - middle}
    return {"curves": train.case.nunique(), **found, "ratio": found["predicted"] / found["extra_p"], **seconds}


def machines(folder, splits=3):
    """Each application is known on 10 old processors; each new processor has run 3 other applications."""
    table = pd.read_csv(folder / "machines_spec2017.csv")
    features = list(table.columns.drop(["processor", "application", "time"]))
    random, predictions = np.random.default_rng(2027), []
    applications = list(table.application.unique())
    for application in applications * splits:
        processors = random.permutation(list(table.processor.unique()))
        new, old = np.split(processors, [len(processors) // 5])
        probes = random.choice([other for other in applications if other != application], 3, replace=False)
        is_new, is_asked = table.processor.isin(new), table.application == application
        known = np.where(is_asked, table.processor.isin(old[:10]), ~is_new | table.application.isin(probes))
        predictions.append(
            doe.predict(table[known], table[is_new & is_asked], response="time", features=features).table
        )
    return scores(pd.concat(predictions))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data = Path(sys.argv[1])
    for name in ("calibration", "fresh"):
        if paths := sorted((data / name).glob("*.csv")):
            results = pd.DataFrame({path.stem: scaling(path) for path in paths}).T
            results.loc["mean"] = results.mean()
            results.loc["mean", "ratio"] = np.exp(np.log(results.ratio.drop("mean")).mean())
            print(f"{name} (the mean of the ratios is geometric)\n{results.to_string(float_format='{:.3f}'.format)}")
    if (data / "machines_spec2017.csv").exists():
        print("spec2017:", *(f"{name} {value:.3f}" for name, value in machines(data).items()))
