"""Draws a terminal's cells as a picture. It needs the font DejaVu Sans Mono (on Debian: fonts-dejavu-core)."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style

CELL_WIDTH = 9
CELL_HEIGHT = 19
MARGIN = 8
DEFAULT_FOREGROUND = (215, 222, 232)
DEFAULT_BACKGROUND = (17, 21, 28)
ARMS = {
    "─": "lr",
    "│": "ud",
    "╭": "rd",
    "╮": "ld",
    "╰": "ru",
    "╯": "lu",
    "├": "udr",
    "┤": "udl",
    "┬": "lrd",
    "┴": "lru",
    "┼": "lrud",
}
"""The sides of its cell that each line character reaches: left, right, up and down."""


@cache
def font(bold):
    return ImageFont.truetype("DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf", 15)


def rgb(colour, default):
    if colour is None or colour.is_default:
        return default
    return tuple(colour.get_truecolor())


def colours(style, page_background):
    """Return the foreground and the background of a style."""
    foreground = rgb(style.color, DEFAULT_FOREGROUND)
    background = rgb(style.bgcolor, page_background)
    if style.dim:
        foreground = tuple((front + back) // 2 for front, back in zip(foreground, background, strict=True))
    if style.reverse:
        return background, foreground
    return foreground, background


def background_of(lines):
    """Return the first background that a segment has, which is taken for that of the whole picture."""
    for line in lines:
        for segment in line:
            if segment.style and segment.style.bgcolor:
                return rgb(segment.style.bgcolor, DEFAULT_BACKGROUND)
    return DEFAULT_BACKGROUND


def draw_line_character(pen, char, x, y, colour):
    """Draw it with lines and not with the font, as terminals do, so that neighbours meet."""
    middle_x = x + CELL_WIDTH // 2
    middle_y = y + CELL_HEIGHT // 2
    edge = {"l": (x, middle_y), "r": (x + CELL_WIDTH, middle_y), "u": (middle_x, y), "d": (middle_x, y + CELL_HEIGHT)}
    if char not in "╭╮╰╯":
        for arm in ARMS[char]:
            pen.line([(middle_x, middle_y), edge[arm]], fill=colour)
        return
    bend = {
        "l": (middle_x - 3, middle_y),
        "r": (middle_x + 3, middle_y),
        "u": (middle_x, middle_y - 3),
        "d": (middle_x, middle_y + 3),
    }
    horizontal, vertical = ARMS[char]
    pen.line([edge[horizontal], bend[horizontal], bend[vertical], edge[vertical]], fill=colour)


def draw_segment(pen, segment, x, y, page_background):
    """Draw a segment, and return the x at which the next one starts."""
    style = segment.style or Style()
    foreground, background = colours(style, page_background)
    end = x + cell_len(segment.text) * CELL_WIDTH
    if end > x:
        pen.rectangle([x, y, end - 1, y + CELL_HEIGHT - 1], fill=background)
    if style.underline:
        underline_y = y + CELL_HEIGHT - 3
        pen.line([x, underline_y, end, underline_y], fill=foreground)
    for char in segment.text:
        if char in ARMS:
            draw_line_character(pen, char, x, y, foreground)
        elif char != " ":
            pen.text((x, y), char, fill=foreground, font=font(bool(style.bold)))
        x += cell_len(char) * CELL_WIDTH
    return x


def picture(lines, width):
    """Draw lines of Rich segments, on a screen that is `width` cells wide."""
    background = background_of(lines)
    size = (width * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, background)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        x = MARGIN
        y = MARGIN + row * CELL_HEIGHT
        for segment in line:
            x = draw_segment(pen, segment, x, y, background)
    return image
