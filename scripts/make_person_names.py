"""Write the given names and surnames by which `check` recognises a column of people.

They come from Faker (`pip install faker`), which is too slow to import for a gate.
"""

import re
import textwrap
from importlib import import_module, metadata
from pathlib import Path

import pycountry

from subtab_cli.words import fold

TARGET = Path(__file__).parent.parent / "subtab_cli/quality/pii/person_names.txt"
LOCALES = """ar_SA cs_CZ da_DK de_DE en_GB en_IN en_NG en_PK en_US es_CO es_MX fi_FI fr_BE fr_FR
    hi_IN hu_HU id_ID it_IT ja_JP ko_KR nl_BE no_NO pl_PL pt_BR pt_PT ro_RO ru_RU sv_SE tr_TR vi_VN
    zh_CN""".split()  # noqa: SIM905
LISTS = "first_names last_names first_romanized_names last_romanized_names male_last_names".split()  # noqa: SIM905
#: Lists with weights give their commonest names. Longer lists without weights hold rare ones.
PER_LIST = 600


def names_of(locale: str) -> list[str]:
    provider = import_module(f"faker.providers.person.{locale}").Provider
    found = []
    for names in (getattr(provider, attribute, ()) for attribute in LISTS):
        if isinstance(names, dict):
            found += sorted(names, key=names.get, reverse=True)[:PER_LIST]
        elif len(names) <= 2 * PER_LIST:
            found += names
    return found


def ordinary_words() -> list[str]:
    """Words that are more often categories than people: colours, months, countries and so on."""
    found = [country.name for country in pycountry.countries]
    found += [state.name for state in pycountry.subdivisions.get(country_code="US")]
    english = import_module("faker.providers.lorem.en_US").Provider
    for words in (english.word_list, *english.parts_of_speech.values()):
        found += words
    found += import_module("faker.providers.color").Provider.all_colors
    return [*found, *"jan mar apr april jun june jul aug august mon sun".split()]  # noqa: SIM905


def main() -> None:
    names = {fold(name) for locale in LOCALES for name in names_of(locale)}
    names -= set(map(fold, ordinary_words()))
    # Two Latin letters are more often a code.
    kept = sorted(n for n in names if n.isalpha() and not re.fullmatch("[a-zа-я]{1,2}", n))
    licence = metadata.distribution("faker").read_text("licenses/LICENSE.txt")
    header = f"Names from Faker {metadata.version('faker')}, under this licence:\n\n{licence}"
    body = textwrap.fill(" ".join(kept), 100)
    TARGET.write_text(f"{textwrap.indent(header, '# ', bool)}{body}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
