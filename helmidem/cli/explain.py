"""`helmidem explain`."""

import click

from helmidem.checks.rules.catalog import RULES


@click.command()
@click.argument("rule", type=click.Choice(list(RULES)), required=False, metavar="[RULE]")
def explain(rule: str | None) -> None:
    """Say what a rule means and what to do about it, or list the rules.

    \b
    Examples:
      helmidem explain
      helmidem explain random-value
    """
    if rule is None:
        width = max(map(len, RULES))
        click.echo("\n".join(f"{name:{width}}  {listed.summary}" for name, listed in RULES.items()))
        return
    found = RULES[rule]
    paragraphs = (f"{found.name}: {found.summary}", found.why, f"What to do: {found.remedy}")
    click.echo("\n\n".join(map(click.wrap_text, paragraphs)))
