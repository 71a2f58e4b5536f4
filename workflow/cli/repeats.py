"""The parser keeps the last value of an option that is given twice. No command of ours does."""

import copy
from typing import Any

from typer.core import TyperGroup, TyperOption

from ...envs.errors import UserError


def _refuse_repeats(command: Any, arguments: list[str]) -> None:
    collecting = copy.copy(command)
    collecting.params = [copy.copy(parameter) for parameter in command.params]
    single = [each for each in collecting.params if isinstance(each, TyperOption) and not each.multiple]
    for option in single:
        option.multiple = True
    # Other mistakes are left to the real parser.
    parser = collecting.make_parser(command.context_class(collecting, resilient_parsing=True))
    given = parser.parse_args(list(arguments))[0]
    for option in single:
        first, *others = dict.fromkeys(given.get(option.name) or [None])
        if others:
            raise UserError(f"{option.opts[0]} is given twice, as {first} and as {others[0]}: give it once")


class Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, arguments)
        return name, command, arguments
