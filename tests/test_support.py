"""The servers that the tests start for themselves."""

import subprocess


def ask(server, url, sql):
    command = [server.programs / "psql", "--no-psqlrc", "-Atc", sql, url]
    return subprocess.check_output(command, text=True).strip()


def test_each_test_gets_an_empty_database_on_loopback(postgres, postgres_url):
    ask(postgres, postgres_url, "create table t ()")
    tables = "select count(*) from pg_tables where schemaname = 'public'"

    assert ask(postgres, postgres_url, tables) == "1"
    assert ask(postgres, postgres.new_database(), tables) == "0"
    assert ask(postgres, postgres_url, "show listen_addresses") == "127.0.0.1"
