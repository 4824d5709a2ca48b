"""Makes a table from a struct, so that a row is one typed value and its columns are listed once."""

from collections.abc import Mapping
from enum import StrEnum
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from msgspec import Struct
from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, MetaData, String, Table, TypeDecorator
from sqlalchemy.schema import SchemaItem

from citelens.model.units import WIDE

METADATA = MetaData(naming_convention={"fk": "fk_%(table_name)s_%(column_0_name)s"})
TABLE_OF: dict[type[Struct], Table] = {}

_COLUMN_TYPES = {str: String, int: Integer, Annotated[int, WIDE]: BigInteger, bool: Boolean, list: JSON, dict: JSON}


class _State(TypeDecorator[StrEnum]):
    """Plain text in the database, so that a new state needs no migration."""

    impl = String
    cache_ok = True

    def __init__(self, states: type[StrEnum]) -> None:
        super().__init__()
        self.states = states

    def result_processor(self, *_arguments: Any, **_options: Any) -> Any:
        return {state.value: state for state in self.states}.get


def refers_to(column: str, *, on_delete: str | None = None) -> ForeignKey:
    """Checked at commit, so that the order of a transaction's statements does not matter."""
    return ForeignKey(column, ondelete=on_delete, deferrable=True, initially="DEFERRED")


def table(
    name: str,
    row_type: type[Struct],
    *constraints: SchemaItem,
    key: str | None = None,
    references: Mapping[str, ForeignKey] | None = None,
) -> Table:
    """`key` lists the columns of the primary key. Without it, the database numbers `id`, and never reuses a number."""
    hints = get_type_hints(row_type, include_extras=True)
    columns: list[Column[Any]] = []
    for field in row_type.__struct_fields__:
        kinds = get_args(hints[field]) if get_origin(hints[field]) in (Union, UnionType) else (hints[field],)
        kind = kinds[0]
        column_type = _COLUMN_TYPES.get(kind) or _COLUMN_TYPES.get(get_origin(kind)) or _State(kind)
        reference = [references[field]] if references and field in references else []
        columns.append(
            Column(
                field,
                column_type,
                *reference,
                nullable=NoneType in kinds,
                primary_key=field in (key or "id").split(),
                autoincrement=key is None and field == "id",
            )
        )
    TABLE_OF[row_type] = Table(name, METADATA, *columns, *constraints, sqlite_autoincrement=key is None)
    return TABLE_OF[row_type]
