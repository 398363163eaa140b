"""Prints the public names of the package convene, with one line for each thing that a caller can rely on."""

import inspect

import convene

EXAMPLES = {"JobError": convene.JobError("", 1), "RankError": convene.RankError(0, "", "")}


def print_parameters(name, function):
    print(name)
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        by_place = f" at {place}" if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name != "self":
            print(f"{name}: {parameter.kind.description} {parameter.name}{by_place}{default}")


for name in convene.__all__:
    exported = getattr(convene, name)
    for base in exported.__bases__:
        print(f"{name} extends {base.__module__.removesuffix('._base')}.{base.__name__}")
    for member, value in vars(exported).items():
        if inspect.isfunction(value) and (member == "__init__" or not member.startswith("_")):
            print_parameters(f"{name}.{member}", value)
        elif not member.startswith("_"):
            print(f"{name}.{member}")
    for attribute in vars(EXAMPLES[name]) if name in EXAMPLES else []:
        print(f"{name}.{attribute}")
