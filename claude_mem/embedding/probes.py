"""Model-written pairs of a prompt and the note that answers it, each on a topic of its own.

The second half repeats the first in Chinese.

Every model spreads its cosines differently. These pairs show where a model puts "unrelated"
and "related", so that one gate serves all models.
"""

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
