"""Draws the README's bar chart."""

from __future__ import annotations

from html import escape

WIDTH, LABELS, BARS, ROW = 720, 300, 340, 30


def bar_chart(title: str, rows: list[tuple[str, float, bool]]) -> str:
    """Each row is a label, a value, and whether it is Sinew's own."""
    longest = max(value for _, value, _ in rows)
    height = 56 + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="14" fill="#24292f">',
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        f'<text x="16" y="28" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (label, value, own) in enumerate(sorted(rows, key=lambda row: row[1])):
        top, length = 44 + ROW * index, BARS * value / longest
        colour = "#d9480f" if own else "#adb5bd"
        parts += [
            f'<text x="{LABELS - 10}" y="{top + 16}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="22" fill="{colour}"/>',
            f'<text x="{LABELS + length + 8:.1f}" y="{top + 16}">{value:,.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
