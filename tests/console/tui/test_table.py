import shutil

from deceiver.core.runs.store import runs_root


async def test_runs_are_sorted_by_key_and_by_a_click_on_a_title(console, copy_run):
    for name, score in (("b-10", 1.0), ("a", None), ("b-9", 7.0)):
        copy_run(name, results={"score": score})
    async with console() as user:
        assert user.names == ["b-9", "a", "b-10"]
        await user.press("o")
        assert user.names == ["a", "b-9", "b-10"]
        await user.click("score")
        assert user.names == ["b-9", "b-10", "a"]
        await user.press("O")
        assert user.names == ["b-10", "b-9", "a"]
        assert user.app.runs.selected.name == "b-9"


async def test_the_filter_narrows_as_it_is_typed_and_escape_clears_it(console, copy_run):
    copy_run("first", {"seed": 1})
    copy_run("second", {"seed": 2})
    async with console() as user:
        await user.type("/seed=1")
        await user.sees("1 of 2 runs")
        assert user.names == ["first"]
        await user.type(" q")
        await user.sees("No run matches")
        await user.press("enter", "2", "m", "d", "escape")
        assert user.names == ["second", "first"]


async def test_a_run_started_elsewhere_appears_and_the_cursor_stays_put(console, copy_run):
    copy_run("old")
    async with console() as user:
        copy_run("new")
        await user.sees("2 runs")
        assert (user.names, user.app.runs.selected.name) == (["new", "old"], "old")


async def test_the_cursor_stays_in_sight_in_a_long_table(console):
    for number in range(30):
        (runs_root() / f"folder-{number:02}").mkdir(parents=True)
    async with console() as user:
        await user.press("end")
        await user.until(lambda: user.lines[6].startswith(" folder-29"))
        await user.click("folder-27")
        assert user.app.runs.selected.name == "folder-27"


async def test_a_crashed_run_shows_its_error_and_log_as_plain_text(console, copy_run):
    run = copy_run("[red]x", status="failed", error="[/bold] no \x1b[2Jmemory")
    run.log_path.write_text("[link=a]last words[/]\n")
    async with console() as user:
        await user.sees("[/bold] no �[2Jmemory", "[link=a]last words[/]")
        assert "crashed" in user.line_with("[red]x")
        for keys, text in (
            (["d"], "Delete [red]x?"),
            (["n", "c"], "Clone [red]x"),
            (["escape", "m"], "━ [red]x"),
        ):
            await user.press(*keys)
            await user.sees(text)
        await user.press("escape", "ctrl+p", "]", "x")
        await user.sees("[red]x", "Go to this failed run")


async def test_a_bad_folder_marks_its_own_row_and_every_key_survives_it(console, copy_run):
    copy_run("whole")
    gone = copy_run("gone")
    copy_run("torn").state_path.write_text("{")
    (runs_root() / "photos").mkdir()
    async with console() as user:
        shutil.rmtree(gone.path)
        await user.sees("vanished")
        for name, status in (("whole", "finished"), ("torn", "damaged"), ("photos", "foreign")):
            assert status in user.line_with(f" {name} ")
        for name in ("torn", "photos", "gone"):
            user.app.runs.select(name)
            await user.type("2]1cvsrm")
            assert user.app.screen is user.app.runs
        assert not user.app.launched
        await user.press("d")
        await user.until(lambda: "gone" not in user.names)
        user.app.runs.select("photos")
        await user.press("d")
        await user.is_told("Only runs are deleted")
        assert (runs_root() / "photos").exists()


async def test_a_run_with_a_damaged_manifest_can_be_deleted(console, copy_run):
    (copy_run("torn").path / "manifest.json").write_text("{")
    (copy_run("lost").path / "manifest.json").unlink()
    async with console() as user:
        await user.sees("damaged", "d delete it")
        await user.press("a", "D", "y")
        await user.sees("There are no runs")
    assert not list(runs_root().iterdir())


async def test_deleting_asks_first_and_takes_only_what_it_names(console, copy_run):
    kept, marked, selected = copy_run("kept"), copy_run("marked"), copy_run("selected")
    async with console() as user:
        await user.press("down", "space", "home", "d")
        await user.sees("Delete selected?")
        await user.press("enter")
        assert selected.path.exists()
        await user.press("d", "y")
        await user.until(lambda: user.names == ["marked", "kept"])
        await user.press("D")
        await user.sees("Delete marked?")
        await user.press("y")
        await user.until(lambda: user.names == ["kept"])
        assert list(runs_root().iterdir()) == [kept.path]
        assert not marked.path.exists()
