"""The specification behind /docs, with examples that work when a visitor tries a request."""

from collections.abc import Collection
from typing import Any

from fastapi import FastAPI


def give_project_examples(app: FastAPI, project_ids: Collection[str]) -> None:
    """The ids are known only once the models are loaded, so no route can state them."""
    describe = app.openapi

    def describe_with_examples() -> dict[str, Any]:
        specification = describe()
        operations = [operation for path in specification["paths"].values() for operation in path.values()]
        for operation in operations:
            for parameter in operation.get("parameters", ()):
                if parameter["name"] == "project_id":
                    parameter["description"] = f"The model: {', '.join(project_ids)}."
                    parameter["example"] = next(iter(project_ids))
        return specification

    app.openapi = describe_with_examples  # type: ignore[method-assign]
