"""A terminal's cells as a picture. Needs the font DejaVu Sans Mono (on Debian: fonts-dejavu-core)."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style

CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 8
ARMS = dict(zip("─│╭╮╰╯├┤┬┴┼", ["lr", "ud", "rd", "ld", "ru", "lu", "udr", "udl", "lrd", "lru", "lrud"], strict=True))


@cache
def font(bold):
    return ImageFont.truetype("DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf", 15)


def colours(style, paper):
    ink = style.color.get_truecolor() if style.color and not style.color.is_default else (215, 222, 232)
    back = style.bgcolor.get_truecolor() if style.bgcolor and not style.bgcolor.is_default else paper
    if style.dim:
        ink = tuple((a + b) // 2 for a, b in zip(ink, back, strict=True))
    return (tuple(back), tuple(ink)) if style.reverse else (tuple(ink), tuple(back))


def draw_cell(pen, char, x, y, ink, bold):
    """Wires are drawn as lines, as terminals do, so that they meet."""
    if char not in ARMS:
        pen.text((x, y), char, fill=ink, font=font(bold))
        return
    mx, my = x + CELL_WIDTH // 2, y + CELL_HEIGHT // 2
    ends = {"l": (x, my), "r": (x + CELL_WIDTH, my), "u": (mx, y), "d": (mx, y + CELL_HEIGHT)}
    near = {"l": (mx - 3, my), "r": (mx + 3, my), "u": (mx, my - 3), "d": (mx, my + 3)}
    if char in "╭╮╰╯":
        across, down = ARMS[char]
        pen.line([ends[across], near[across], near[down], ends[down]], fill=ink)
    else:
        for arm in ARMS[char]:
            pen.line([(mx, my), ends[arm]], fill=ink)


def picture(lines, width):
    """`lines` holds Rich segments."""
    first = next((s.style for line in lines for s in line if s.style and s.style.bgcolor), Style())
    paper = colours(first + Style(reverse=False), (17, 21, 28))[1]
    image = Image.new("RGB", (width * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN), paper)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, style, _ in line:
            style = style or Style()
            ink, back = colours(style, paper)
            end = x + cell_len(text) * CELL_WIDTH
            if end > x:
                pen.rectangle([x, y, end - 1, y + CELL_HEIGHT - 1], fill=back)
            if style.underline:
                pen.line([x, y + CELL_HEIGHT - 3, end, y + CELL_HEIGHT - 3], fill=ink)
            for char in text:
                if char != " ":
                    draw_cell(pen, char, x, y, ink, bool(style.bold))
                x += cell_len(char) * CELL_WIDTH
    return image
