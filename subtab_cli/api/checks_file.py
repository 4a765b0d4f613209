"""Updating a checks file after an intended change, and exporting one as a data contract."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from subtab_cli import artifacts, files
from subtab_cli.api.check_tables import Gate, Tables
from subtab_cli.artifacts import Stored
from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.check import AcceptOptions, ContractOptions
from subtab_cli.options.declare import public
from subtab_cli.options.reading import listed
from subtab_cli.quality.checks.outcomes import judge
from subtab_cli.quality.checks.suite import parse_suite, read_suite
from subtab_cli.quality.checks.workflows.accept import Acceptance, AcceptedChanges, refuse_unknown
from subtab_cli.quality.checks.workflows.editing import Editor
from subtab_cli.quality.checks.workflows.odcs import DataContract, to_contract
from subtab_cli.quality.pii.masking import masking_messages
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.words import listing, plural

_BOM = "\ufeff"


@public
def accept_changes(
    data: Tables, expect: str | Path, **options: Unpack[AcceptOptions]
) -> AcceptedChanges:
    """Alter the checks in the file `expect` that `data` fails, so that it passes them.

    `only` limits this to the checks with these names, columns or kinds. All other text of the file
    stays as it is, and on any error all of it does.
    """
    if isinstance(expect, Result) or str(expect) == "-":
        raise UsageError("accepting edits a checks file; save the checks, and give the file's path")
    path, wanted = Path(expect), listed(options.get("only"))
    original = artifacts.read_bytes(path, updating=True)
    try:
        text = original.decode()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    body = text.removeprefix(_BOM)
    suite = parse_suite(body, path)
    refuse_unknown(wanted, suite)
    with masking_messages() as names, ExitStack() as stack:
        gate = Gate(data, suite, options, stack, names)
        opened = {each.name: stack.enter_context(gate.open(each)) for each in gate.subjects}
        changes, editor = [], Editor(body)
        for name, (table, own) in opened.items():
            assert own is not None
            here = [w.lower().removeprefix(f"{name.lower()}.") for w in wanted] if name else []
            found = Acceptance(table, own, editor.of_table(name), [*wanted, *here]).run()
            changes += [replace(c, check=f"{name}.{c.check}") if name else c for c in found]
        try:
            updated = parse_suite(edited := editor.text(), path)
        except UsageError as error:
            raise UsageError(
                f"{path} is unchanged, as the edits would make it invalid ({error})"
            ) from error
        passed = True
        for name, (table, _) in opened.items():
            judged, own = gate.link(updated.tables[name] if name else updated).applied_to(table)
            results = judge(judged, own, own.personal)[1]
            passed &= not any(each.outcome.blocks(Severity.ERROR) for each in results)
    if any(change.action != "kept" for change in changes):
        with files.replacing(path) as draft:
            draft.write_bytes((_BOM * text.startswith(_BOM) + edited).encode())
            if path.read_bytes() != original:
                raise InputError(f"{path} was changed meanwhile, so it is left as it is")
    return AcceptedChanges(str(path), tuple(changes), passed)


@public
def export_checks(expect: Stored, **options: Unpack[ContractOptions]) -> DataContract:
    """The checks as an Open Data Contract Standard document, also written `to` a file if named.

    The result's `unexpressed` names the checks that only subtab can run.
    """
    to = options.get("to")
    named = not isinstance(expect, Result) and str(expect) != "-"
    name = options.get("name") or (named and Path(str(expect)).name.partition(".")[0]) or "data"
    contract = to_contract(read_suite(expect), name)
    if to is not None:
        contract.save(to, force=options.get("force", False))
    if left := contract.unexpressed:
        note(
            f"the standard cannot express {plural(len(left), 'check')}: {listing(left, len(left))}"
        )
    return contract
