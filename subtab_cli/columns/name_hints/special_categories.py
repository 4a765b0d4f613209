"""Column names for what the GDPR calls special categories of data, such as health and religion.

Even a yes or no, or a coarse group, discloses such a fact. So unlike the names in `sensitive`,
these also mark `hiv_status`, `ethnic_group` and columns of truth values. Number plates, and
abbreviations for births and pay, are matched in the same way.
"""

import re

from subtab_cli.words import fold, without_accents

#: Whole words, written without accents.
_WORDS = frozenset(
    fold(
        # Health.
        """aids hiv vih cancer dx icd illness health medical blood bmi salud saude sante salute
        maladie malattia doenca ziekte choroba"""
        # Religion, race and ethnicity, and sexual orientation.
        """ faith creed caste race races racial raza raca razza rasse rasa etnia etnie ethnie
        hispanic раса lgb lgbt lgbtq gay lesbian queer"""
        # Number plates, and abbreviations for births and pay.
        """ plate plates vin vrm placa matricula targa nac nacim nasc naiss bday bdate dateob
        comp sal"""
    ).split()
)
#: Stems, which also count inside a longer word.
_STEMS = fold(
    # Health.
    """diagnos diagnoz disease disabilit disabled symptom medication prescription allerg pregnan
    diabet psychiatr comorbid enfermedad discapacidad krankheit erkrankung gesundheit behinderung
    диагноз болезн 诊断 診断 疾病 病名 진단 질병"""
    # Religion, race and ethnicity, and sexual orientation.
    """ religi konfession wyznanie религи вероисповед 宗教 종교 ethnic ethnisch etnicidad
    национальност 民族 种族 人種 인종 sexual sexuel sessual seksu transgender genderidentity
    性取向"""
    # Number plates.
    """ numberplate licenseplate licenceplate kennzeichen kenteken immatriculation госномер 车牌"""
).split()
_WORD_BREAK = r"[\W\d_]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"


def names_special_category(name: str) -> bool:
    """Whether a name suggests health, religion, race, sexual orientation or the like.

    >>> [names_special_category(name) for name in ("hivStatus", "Religión", "trace")]
    [True, True, False]
    """
    words = fold(re.sub(_WORD_BREAK, " ", without_accents(name))).split()
    joined = "".join(words)
    return not _WORDS.isdisjoint(words) or any(stem in joined for stem in _STEMS)
