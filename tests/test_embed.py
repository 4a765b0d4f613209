import duckdb
import numpy as np
import pytest
from helpers import FLIGHTS, PENGUINS, needs_gensim, process

import subtab_cli
from subtab_cli.preview import word2vec as training
from subtab_cli.preview.centroids import centroids

pytestmark = needs_gensim


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    path = tmp_path_factory.mktemp("embed") / "cells.parquet"
    subtab_cli.embed(FLIGHTS).save(path)
    return path


def test_a_seed_gives_the_same_file_in_another_process(cells):
    assert process("embed", FLIGHTS, "-f", "parquet").data == cells.read_bytes()
    other = subtab_cli.embed(FLIGHTS, seed=-1).vectors
    assert not np.array_equal(other[0], subtab_cli.load_embedding(cells).vectors[0])


def test_the_file_is_plain_parquet(cells):
    query = "SELECT bin, len(vector) FROM read_parquet(?) WHERE \"column\" = 'origin'"
    rows = duckdb.execute(query, [str(cells)]).fetchall()
    assert rows == [(name, training.DIMENSIONS) for name in ("EWR", "JFK", "LGA")]


def test_nearest_values_go_together_in_the_table(subtab, cells):
    found = subtab(
        "embed", "--embedding", cells, "--nearest", "distance=2475", "-k", 5, "-f", "json"
    )
    assert found.json["bin"].startswith(">=")
    assert any(n["column"] == "air_time" and ">=" in n["bin"] for n in found.json["nearest"])
    assert subtab("embed", "--embedding", cells, "--nearest", "origin=JKF").fails(2, '"JFK"')
    assert subtab("embed", "--embedding", cells, "--nearest", "orign=JFK").fails(2, '"origin"')


def test_nearest_in_python_is_a_list_with_the_commands_json(subtab, cells):
    found = subtab_cli.load_embedding(cells).nearest("dest", "LAX", 3)
    printed = subtab("embed", "--embedding", cells, "--nearest", "dest=LAX", "-k", 3, "-f", "json")
    assert found.to_dict() == printed.json
    assert isinstance(found, list)
    assert [each.word.bin for each in found] == [each["bin"] for each in printed.json["nearest"]]


def test_the_corpus_stops_growing_at_its_cap(parquet, monkeypatch):
    monkeypatch.setattr(training, "CORPUS_CELLS", 1000)
    trained = subtab_cli.embed(parquet("SELECT i % 3 AS a, i % 7 AS b FROM range(5000) r(i)"))
    assert sum(word.count for word in trained.words) == 1000
    assert (trained.trained_rows, trained.total_rows) == (500, 5000)


def test_a_file_chooses_as_training_on_the_spot_does(subtab, cells):
    assert subtab(FLIGHTS, "--embedding", cells) == subtab(FLIGHTS, "--method", "embedding")


@pytest.mark.parametrize(
    "query",
    [
        ("--where", "origin = 'JFK'"),
        ("--sql", "SELECT dest, origin, distance, carrier FROM t WHERE origin = 'JFK'"),
    ],
)
def test_vectors_are_reused_for_a_query(subtab, cells, monkeypatch, query):
    monkeypatch.setattr("gensim.models.Word2Vec", None)
    options = ("--embedding", cells, "--target", "origin", "-l", 3, "-f", "json")
    result = subtab(FLIGHTS, *query, *options).json
    assert [row[0] for row in result["cells"]] == ["JFK"] * 10
    assert len(result["columns"]) == 3


def test_centroids_stand_for_their_clusters_and_are_distinct():
    points = np.array([[0.0], [1], [2], [50], [51], [52]])
    assert sorted(centroids(points, 2, seed=0)) == [1, 4]
    assert len(set(centroids(np.zeros((6, 2)), 4, seed=0))) == 4


def test_other_files_are_refused_for_what_they_are(subtab, cells, tmp_path):
    def using(content):
        (tmp_path / "bad").write_bytes(content)
        return subtab(FLIGHTS, "--embedding", tmp_path / "bad")

    good = cells.read_bytes()
    assert using(good[: len(good) // 2]).fails(3, "damaged")
    assert using(good[:5000] + bytes(8) + good[5008:]).fails(3, "damaged")
    assert using(good.replace(b'"version": 1', b'"version": 2')).fails(3, "newer version")
    assert using(FLIGHTS.read_bytes()).fails(3, "another kind")
    assert using(b'{"kind": "bins", "version": 1}').fails(3, "another kind")
    assert using(b"").fails(3, "not an embedding")
    assert subtab(PENGUINS, "--embedding", cells).fails(3, "other columns")
    derived = ("--sql", "SELECT *, distance / air_time AS speed FROM t")
    assert subtab(FLIGHTS, *derived, "--embedding", cells).fails(3, "other columns", "speed")
