"""Learned checks hold no secret and no personal value, whatever the column is called."""

import csv
import io
import itertools
import tomllib

import pytest

from subtab_cli import learn_checks
from subtab_cli.quality.pii.masking import mask_quoted


def learned(name, values):
    text = io.StringIO()
    rows = itertools.islice(itertools.cycle(values), 600)
    csv.writer(text).writerows([("n", name), *((at % 7, value) for at, value in enumerate(rows))])
    return learn_checks(io.StringIO(text.getvalue()))


def own_checks(name, values):
    return tomllib.loads(learned(name, values))["columns"][name]


@pytest.mark.parametrize(
    "values",
    [
        ["sk_test_aaaabbbb", "sk_test_ccccdddd"],
        ["Bearer abcdefgh", "Bearer ijklmnop"],
        ["Basic dXNlcjpwYXNz", "none given"],
        ["postgres://app:letmein@db/prod", "postgres://db/test"],
        ["host=db password=letmein", "host=db"],
        ["https://host/file?signature=abcd", "https://host/file"],
        ["Zk8qLw3Rt9XvB2mN", "Pq7Yh4Ds1KfG6jCe"],
        ["wJalrXUtnFEMIxKMDENGbPxRfiCY", "nought"],
        ["deadbeefcafebabe0000111122223333", "unset"],
        ['{"password": "abc"}', "empty"],
        ["hunter2", "Summer2024!", "letmein99"],
        ["hunter2!A", "S3cr3t#pw", "Tr0ub4dor&3"],
        ["Pa$$w0rd", "unset"],
        ["Welcome#1", "Spring#24"],
        ["https://hooks.example.org/services/T0001/B0002/abcdEFGH1234ijklMNOP5678", "unset"],
        ["https://example.org/webhooks/12/aB3dE-fG5hI_jK7lM-nO9pQ", "unset"],
        ["jsmith", "mgarcia", "kmiller", "dbrandt"],
        ["García", "Fernández", "López", "Iturbe"],
        ["MÜLLER", "SCHMIDT", "FISCHER"],
        ["Иванов", "Петров", "Сидоров"],
        ["王伟", "李娜", "张敏"],
        ["06 12 34 56 78", "06 98 76 54 32"],
        ["Hauptstraße 5", "Am Markt"],
        ["2001:db8:85a3:0:0:8a2e:370:7334", "local"],
    ],
)
def test_values_are_judged_under_a_neutral_name(values):
    checks = learned("v", values)
    assert not [value for value in values if value.replace('"', '\\"') in checks]


@pytest.mark.parametrize(
    "name",
    ["apellido", "Prénom", "Kundenname", "Dirección", "hasło", "Фамилия", "客户姓名", "apiKey"],
)
def test_names_are_known_in_the_main_languages(name):
    assert "quux" not in learned(name, ["quux", "plugh"])


@pytest.mark.parametrize(
    "name",
    [
        "diagnosis",
        "hiv_status",
        "blood_type",
        "religion",
        "Konfession",
        "race",
        "ethnic_group",
        "sexualOrientation",
        "plate",
        "Kennzeichen",
    ],
)
def test_special_categories_and_number_plates_are_known_by_name(name):
    assert "quux" not in learned(name, ["quux", "plugh"])


def test_a_truth_value_about_health_is_personal():
    assert "[false, true]" not in learned("is_pregnant", ["true", "false"])
    assert "[false, true]" in learned("is_open", ["true", "false"])


def test_an_abbreviated_date_of_birth_gets_no_range():
    days = ["1975-05-06", "1980-01-02"]
    assert "range" not in own_checks("fecha_nac", days)
    assert "range" in own_checks("fecha", days)


@pytest.mark.parametrize("name", ["trace", "template", "company", "sales"])
def test_a_word_inside_another_is_no_hint(name):
    assert "quux" in learned(name, ["quux", "plugh"])


@pytest.mark.parametrize(
    "name", ["sueldo", "Monatsgehalt", "salaire_brut", "salário", "月薪", "annual_comp"]
)
def test_no_pay_is_stored(name):
    assert "range" not in own_checks(name, range(31000, 59000, 700))
    assert "range" in own_checks("amount", range(31000, 59000, 700))


@pytest.mark.parametrize(
    "values",
    [
        ["new", "paid", "sent"],
        ["Black", "White", "Green", "Brown"],
        ["Georgia", "Virginia", "Jordan"],
        ["zone1", "zone2", "zone3"],
        ["PaymentAuthorized", "PAYMENT_DECLINED_BY_BANK", "InternalServerError500"],
        ["Basic plan", "Premium plan", "Token ring"],
        ["application/json", "https://example.org/about"],
        ["https://example.org/annual-report-2024-v2", "https://example.org/"],
        ["Brand#12", "Brand#13"],
        ["$10k-$20K", "Top-10%-Rank"],
        ["pendiente", "enviado", "cancelado"],
    ],
)
def test_categories_are_still_stored(values):
    checks = learned("v", values)
    assert all(value in checks for value in values)


@pytest.mark.parametrize(
    "message", ["skipped line 202 of b.csv, from {}", "skipped {} (b.csv, line 202)"]
)
def test_masking_keeps_a_file_name_and_a_line_number(message):
    assert mask_quoted(message.format('"ORA-03113: "lost""'), ["id"]) == message.format("***")
