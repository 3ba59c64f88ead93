import json
import re
import subprocess

from debian import run
from programs import SOURCE


def test_the_man_page_is_valid_and_complete(binary, generated):
    page = generated / "rdmadoctor.1"
    assert run("mandoc", "-T", "lint", "-W", "warning", page) == ""
    words = set(re.sub(".\b", "", run("mandoc", "-T", "ascii", page)).split())
    section = run(binary, "--help").split("Commands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  ([a-z]+)(?: ([a-z]+)  )?", section, re.MULTILINE)
    assert ("rxe", "setup") in commands
    for command in commands:
        help_text = run(binary, *filter(None, command), "--help")
        assert {command[0], *re.findall(r"^  (--\S+)", help_text, re.MULTILINE)} <= words
    listed = json.loads(run(binary, "explain", "--list", "--json"))["explanations"]
    assert {it["id"] for it in listed} | {run(binary, "--version").split()[1]} <= words


def test_help_leads_with_examples(binary):
    for command in ([], ["peer"]):
        assert run(binary, *command, "--help").split("\n\n")[1].startswith("Examples:\n  rdmad")


def test_a_typo_gets_a_suggestion(binary):
    for typed, meant in (("devcies", "devices"), ("--format=junti", "junit"), ("--jsno", "--json")):
        done = subprocess.run([binary, typed], capture_output=True, text=True)
        assert done.returncode == 2 and re.search(f"id you mean '?{meant}", done.stderr)


def test_the_table_of_findings_is_the_generated_one(binary):
    table = subprocess.run([binary.parent / "fill_template", "-", "/dev/stdout"], text=True,
                           input="@FINDINGS_TABLE@\n", capture_output=True, check=True).stdout
    assert "`link.down`" in table
    assert table in (SOURCE / "docs/findings.md").read_text(), "run ./dev docs"
