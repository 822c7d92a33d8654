"""python -m benchmarks [NAME...]: print each benchmark's figures as a Markdown table."""

import argparse
from importlib import import_module

import pandas as pd

MODULES = (
    "detection",
    "quantities",
    "matching",
    "alignment",
    "studies",
    "patches",
    "arrays",
    "texture",
    "tables",
    "facility",
    "figures",
    "workbench",
    "services",
    "interfaces",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODULES, help=f"{', '.join(MODULES)}; or MODULE.FUNCTION")
    for name in parser.parse_args().names:
        module, _, function = name.partition(".")
        for benchmark in import_module(f"benchmarks.{module}").BENCHMARKS:
            if function in ("", benchmark.__name__):
                print(f"\n{module}.{benchmark.__name__}: {benchmark.__doc__}\n", flush=True)
                _show(pd.DataFrame(list(benchmark())))


def _show(table: pd.DataFrame) -> None:
    rows = [list(table), ["---"] * table.shape[1], *table.map(_cell).to_numpy().tolist()]
    print("\n".join("| " + " | ".join(row) + " |" for row in rows), flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


main()
