"""When the result of a volatile call is part of a term, and not thrown away by a `default` or a branch."""

from helmidem.explore.symbolic.terms import FALSE, Call, Choice, Term, any_of, choice
from helmidem.templates.sites import Site


def shows_in(term: Term, site: Site) -> Term:
    """The condition under which the site bears on the term."""
    conditions: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if site not in part.sites:
            return FALSE
        if part not in conditions:
            if isinstance(part, Call) and part.site is site:
                conditions[part] = part.can_move
            elif isinstance(part, Choice):
                chosen = choice(part.test, visit(part.then), visit(part.otherwise))
                conditions[part] = any_of([chosen, visit(part.test)])
            else:
                conditions[part] = any_of(map(visit, part.parts))
        return conditions[part]

    return visit(term)
