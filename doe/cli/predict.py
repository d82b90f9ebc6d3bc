"""`doe predict`."""

from pathlib import Path
from typing import Any

import click

from doe.cli.options import NAMES, PATH, json_option


@click.command("predict")
@click.argument("tables", metavar="TABLE...", type=PATH, nargs=-1, required=True)
@click.option("--at", metavar="QUERY", required=True, help="Settings, as in n=1000,2000, or a table of them.")
@click.option("-o", "--output", type=PATH, help="Write the query's rows with predicted, low and high.")
@click.option("--response", help="The column to predict.")
@click.option("--factors", type=NAMES, help="What it depends on. Default: the columns that both tables have.")
@click.option("--by", type=NAMES, default=(), help="Fit each group of rows alone.")
@click.option("--features", type=NAMES, default=(), help="Columns that describe an input or a machine.")
@click.option("--where", multiple=True, help="Learn from these rows only, as in 'n>=1000'.")
@click.option("--best", type=NAMES, default=(), help="Choose these factors' best levels for each input.")
@click.option("--maximize", type=NAMES, default=(), help="Responses for which higher is better.")
@click.option("--time-limit", is_flag=True, help="Add a batch job's limit, which 99 runs in 100 stay within.")
@json_option
def command(tables: tuple[Path, ...], at: str, as_json: bool, **options: Any) -> None:
    """Predict at sizes, on machines or for inputs that were not measured."""
    from doe.api.predict import predict
    from doe.report.prediction import prediction_json, prediction_summary
    from doe.report.terminal import print_page

    prediction = predict(tables, at, **options)
    if as_json:
        click.echo(prediction_json(prediction))
    else:
        print_page(prediction_summary(prediction))
