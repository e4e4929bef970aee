"""Puts any model's vectors on one scale: 0 for unrelated texts, 1 for a prompt and its answer."""

from collections.abc import Callable, Sequence

import numpy as np

from claude_mem.embedding.encoder import Role, Vectors, unit_rows
from claude_mem.embedding.everyday import everyday_prompts

PROBES = (
    (
        "the printer driver crashes on startup, can you look",
        "The label printer needs firmware 4.2; older ones reset when the driver connects.",
    ),
    (
        "write a script that resizes the uploaded photos",
        "Thumbnails are made with libvips at 320 px wide and keep their aspect ratio.",
    ),
    ("how long do we keep backups?", "Nightly snapshots are retained for 35 days in cold storage."),
    (
        "make the enemy jump a bit higher",
        "Physics constants live in tuning.toml; never hard-code gravity or speed in a sprite.",
    ),
    (
        "why is the GPU idle half the time during training",
        "The data loader is the bottleneck, so shards are decoded ahead of time.",
    ),
    (
        "add a new sensor reading to the telemetry packet",
        "Radio frames are limited to 51 bytes, and new fields go at the end.",
    ),
    (
        "can I push this straight to master",
        "Every change goes through a pull request with one approval.",
    ),
    (
        "refactor the lexer so it handles nested comments",
        "The tokenizer is written by hand because generated ones gave poor error messages.",
    ),
    (
        "fix the typo in the welcome mail and send it again",
        "E-mail templates are owned by marketing and edited in their own tool.",
    ),
    (
        "the map shows the marker in the ocean",
        "Coordinates are ordered longitude first, then latitude, as in GeoJSON.",
    ),
    (
        "ok now update the android build",
        "The mobile app is compiled with Gradle 8 and needs JDK 17.",
    ),
    (
        "explain what this function does, briefly please",
        "The user prefers short answers without a closing summary.",
    ),
    (
        "TypeError: cannot read properties of null in player.js",
        "The video player is created lazily, so check that it exists before calling seek().",
    ),
    (
        "let's rotate the TLS certificate before it runs out",
        "Certificates are renewed by certbot on the bastion host every 60 days.",
    ),
    (
        "parse the spreadsheet that the lab sent us",
        "Lab results arrive as Excel files with two header rows and decimal commas.",
    ),
    (
        "I think the scheduler should skip public holidays, what do you say",
        "Working days come from the calendar service, which knows each region's days off.",
    ),
    ("打印机连不上了，帮我看看", "标签打印机必须使用 4.2 版固件，旧版本连接时会重启。"),
    ("写个脚本压缩用户上传的头像", "缩略图统一用 libvips 生成，宽 320 像素，保持原始比例。"),
    ("备份能留多久", "每晚的快照在冷存储里保留 35 天。"),
    ("让怪物跳得再高一点", "物理参数都放在 tuning.toml，不要在角色脚本里写死重力和速度。"),
    ("训练的时候显卡为什么一直跑不满", "瓶颈在数据加载，所以样本要提前解码好。"),
    ("给上报的数据包加一个温度值", "无线帧最大 51 字节，新字段只能追加在末尾。"),
    ("这个改动能直接推到主干吗", "所有改动都要走合并请求，至少一人批准。"),
    ("重构一下词法分析，支持嵌套注释", "分词器是手写的，因为生成器给出的报错信息太差。"),
    ("欢迎邮件里有错别字，改完重发", "邮件模板归市场部维护，在他们自己的后台里编辑。"),
    ("地图上的点跑到海里去了", "坐标顺序是先经度后纬度，与 GeoJSON 一致。"),
    ("好，接下来更新安卓的打包", "移动端用 Gradle 8 编译，需要 JDK 17。"),
    ("简单说说这个函数是做什么的", "用户喜欢简短的回答，结尾不要总结。"),
    ("player.js 报空指针了", "视频播放器是延迟创建的，调用 seek() 之前要先判断是否存在。"),
    ("证书快过期了，换一下", "HTTPS 证书由跳板机上的 certbot 每 60 天续期一次。"),
    ("把实验室发来的表格解析出来", "化验结果是带两行表头的 Excel 文件，小数点写成逗号。"),
    ("排班是不是应该跳过法定节假日", "工作日以日历服务为准，它知道各地区的放假安排。"),
)
"""Model-written pairs of a prompt and the note that answers it, each on a topic of its own.

The second half repeats the first in Chinese. Every model spreads its cosines differently, and
these show where one puts "unrelated" and "related", so that one gate serves all models.
"""


NOTE_CENTRING = 0.9
"""The notes are few, so not all that they have in common is common to every note."""
LEAST_SPAN = 0.05
NEAREST_EVERYDAY = 10


def embed_landmarks(encode: Callable[[Sequence[str], Role], Vectors]) -> Vectors:
    """The probes' notes, then their prompts, then the everyday prompts."""
    prompts, notes = zip(*PROBES, strict=True)
    return np.vstack([encode(notes, "document"), encode([*prompts, *everyday_prompts()], "query")])


class Calibration:
    """What all prompts or all notes have in common is taken out. The rest tells them apart."""

    def __init__(self, landmarks: Vectors) -> None:
        notes, prompts, everyday = np.split(landmarks, [len(PROBES), 2 * len(PROBES)])
        self.width = int(notes.shape[1])
        self._common: dict[Role, Vectors] = {
            "query": everyday.mean(axis=0),
            "document": NOTE_CENTRING * notes.mean(axis=0),
        }
        self._everyday = self.place(everyday, "query")
        notes = self.place(notes, "document")
        cosines = cosines_of(self.place(prompts, "query"), notes)
        topics = np.arange(len(PROBES)) % (len(PROBES) // 2)
        unrelated = cosines[topics[:, None] != topics]
        self._zero = float(unrelated.mean())
        self._span = max(float(cosines.diagonal().mean()) - self._zero, LEAST_SPAN)
        self.usual_spread = float(unrelated.std()) / self._span
        """Of a prompt's similarity to notes that have nothing to do with it."""
        self._usual_blandness = 0.0
        self._usual_blandness = self.blandness(notes)

    def place(self, vectors: Vectors, role: Role) -> Vectors:
        return unit_rows(vectors - self._common[role])

    def scaled(self, cosines: Vectors) -> Vectors:
        return (cosines - np.float32(self._zero)) / np.float32(self._span)

    def blandness(self, notes: Vectors) -> float:
        """How much closer than other notes these come to everyday prompts."""
        cosines = cosines_of(self._everyday, notes).T
        nearest = -np.partition(-cosines, NEAREST_EVERYDAY)[:, :NEAREST_EVERYDAY]
        return float(nearest.mean()) / self._span - self._usual_blandness


def cosines_of(rows: Vectors, columns: Vectors) -> Vectors:
    """einsum keeps BLAS, whose idle threads spin on the encoder's cores, out of it."""
    cosines: Vectors = np.einsum("ik,jk->ij", rows, columns)
    return cosines
