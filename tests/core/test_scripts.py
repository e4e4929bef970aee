"""Traditional Chinese, read as Simplified."""

import subprocess
import sys

from opencc import OpenCC

from claude_mem.core.scripts import simplified


def test_each_character_is_converted_as_opencc_does_and_keeps_its_place():
    convert = OpenCC("t2s").convert
    characters = [*map(chr, range(0x3400, 0xA000)), *map(chr, range(0x20000, 0x2FA20))]
    converted = simplified("".join(characters))
    assert converted == "".join(map(convert, characters))
    assert len(converted) == len(characters)


def test_other_text_stays_as_it_is():
    assert simplified("以後 Größe пароль 비밀 \ud800") == "以后 Größe пароль 비밀 \ud800"


def test_simplified_text_loads_no_dictionary():
    code = (
        "import sys; from claude_mem.core.scripts import simplified;"
        "simplified('\\u8bb0\\u4f4f'); sys.exit('opencc' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
