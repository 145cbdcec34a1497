import datetime
import os

import pytest

from triage.errors import TriageError
from triage.releases.registry import PackageSources, Unreachable, configured_sources, published


def versions(registry, **options):
    return [release.version for release in published("acme", registry.cache, **options)]


def age_cache(registry):
    for path in registry.cache.rglob("*.json"):
        os.utime(path, (0, 0))


def test_lists_final_releases_in_version_order(registry):
    for version in ("1.10.0", "1.9.0", "2.0.0rc1", "2.0.0.dev0"):
        registry.publish("acme", version, {}, date="2024-03-05")
    registry.publish("acme", "1.9.1", {}, yanked=True)
    assert versions(registry) == ["1.9.0", "1.10.0"]
    assert published("acme", registry.cache)[0].date == datetime.date(2024, 3, 5)


def test_asks_again_only_after_a_day(registry):
    registry.publish("acme", "1.0", {})
    assert versions(registry) == ["1.0"]
    registry.publish("acme", "2.0", {})
    assert versions(registry) == ["1.0"]
    age_cache(registry)
    assert versions(registry, offline=True) == ["1.0"]
    assert versions(registry) == ["1.0", "2.0"]


def test_without_a_network_a_stale_cache_serves_and_no_cache_is_an_error(registry):
    registry.publish("acme", "1.0", {})
    versions(registry)
    age_cache(registry)
    registry.stop()
    assert versions(registry) == ["1.0"]
    with pytest.raises(Unreachable, match="other"):
        published("other", registry.cache)


def test_a_damaged_cache_is_fetched_again(registry):
    registry.publish("acme", "1.0", {})
    versions(registry)
    next(registry.cache.rglob("*.json")).write_text('[["1.0"')
    assert versions(registry) == ["1.0"]


def test_unknown_and_invalid_packages(registry):
    assert versions(registry) == []
    with pytest.raises(TriageError, match="not a package name"):
        published("../acme", registry.cache)


def test_uv_settings_come_before_pips(unconfigured, monkeypatch, tmp_path):
    assert configured_sources() == PackageSources(from_pip=True)
    (tmp_path / "pip.conf").write_text("[global]\nindex_url = https://pip.test/s\nfind-links =\n  /a\n  /b\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "https://extra.test")
    assert configured_sources() == PackageSources("https://pip.test/s", ("https://extra.test",), ("/a", "/b"), True)

    (tmp_path / "uv.toml").write_text('[[index]]\nurl = "https://uv.test"\ndefault = true\n')
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_INDEX", "team=https://team.test/?a=b")
    assert configured_sources() == PackageSources("https://uv.test", ("https://team.test/?a=b",))

    (tmp_path / "uv.toml").write_text("index = [")
    with pytest.raises(TriageError, match="not a valid uv configuration"):
        configured_sources()


def test_a_cache_that_cannot_be_written_only_costs_time(registry, tmp_path):
    registry.publish("acme", "1.0", {})
    (tmp_path / "a-file").touch()
    assert [release.version for release in published("acme", tmp_path / "a-file")] == ["1.0"]
