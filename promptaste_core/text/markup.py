"""What scrapers and wrong encodings leave in a review, as patterns."""

BLOCK_TAGS = "br|p|div|li|ul|ol|tr|td|h[1-6]"
INLINE_TAGS = "a|b|i|u|em|strong|span|font"
COLOUR_CODE = r"\x1b\[[\d;]*m"
GARBLED_APOSTROPHE = (
    r"(?:\u00e2\u20ac\u2122|\u00e2\x80\x99|\u00c3\u00a2\u00e2\u201a\u00ac\u00e2\u201e\u00a2|\u201a\u00c4\u00f4"
    r"|(?-i:(?<=[a-zI])\u00d5(?=[a-z])))"
)
"""A curly one whose bytes were read as Windows-1252 (also twice), Latin-1 or Mac Roman, or written as Mac Roman."""
APOSTROPHE = (
    rf"(?:\\?'{{1,2}}|[\u2019\u2018`\u00b4\x92]|\ufffd{{1,3}}|{GARBLED_APOSTROPHE}"
    r"|&(?:amp;)?(?:\#0?39|\#x27|\#8217|\#x2019|apos|rsquo);)"
)
