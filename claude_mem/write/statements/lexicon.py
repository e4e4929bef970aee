"""What English and Chinese words do in a statement. An underscore stands for a space."""

# Words that change nothing about what is claimed.
SILENT = """
a an the this that these those we our us you your i my it its they their please always all every
each any both do does did be been being simply currently now today still here there where what
which own whatever keep_in_mind tool_for them remember_to be_sure_to get gets will must should shall
need_to needs_to have_to has_to ought_to make_sure ensure are_required_to is_required_to from_now_on
going_forward anymore any_more ever fine really actually 的 了 着 地 得 都 就 均 会 要 需 应 请 须
必须 务必 应该 应当 需要 一定要 一律 统一 全部 所有 全都 总是 始终 永远 我们 咱们 目前 现在 当前 已
已经 以后 今后 从现在开始 进行 一下 保持 每个 任何 来 去 做 把 将 哈 吧 啊 其 过 也都 每 各 每次
每条 每张 负责 完成 加以 予以 都得 记得 注意 直接 directly 相应 对应的 一份 方式 形式
"""
# Each of these has one meaning, whichever spelling is used.
MARKS = {
    "is": "is are am equals 是 为 等于",
    "not": "not no never cannot no_longer none nothing nobody nor avoid stay_away_from "
    "refrain_from stop stopped may_not 不 没 没有 别 勿 不要 不能 不可 不可以 不得 不准 不许 "
    "不允许 禁止 严禁 切勿 请勿 绝不 不再 不会 避免 无 未 非 无法 不应 不该 forbidden prohibited "
    "prohibited_from banned disallowed not_allowed not_permitted non",
    "without": "without w/o without_having 不用 无需 无须 不必 不需要",
    "may": "may can able_to allowed permitted allow allows permit 可以 可 能 允许 能够",
    "only": "only just solely exclusively 只 仅 仅限 只能 只有 只允许",
    "and": "and & as_well_as plus 和 与 及 以及 并 并且 且 跟",
    "or": "or 或 或者",
    "if": "if when whenever while in_case 如果 若 当 一旦 遇到",
    "then": "then 再 然后",
    "first": "先",
    "unless": "unless except 除非 除了",
    "before": "before prior_to ahead_of 早于 先于",
    "after": "after 晚于",
    "ago": "之前 以前 前",
    "later": "之后 过后 后",
    "upon": "时 的时候 时候",
    "over": "instead_of rather_than in_place_of in_preference_to 而不是 而非 优先于",
    "until": "until till 直到",
    "from": "from 从",
    "by": "by 被 由 归",
    "max": "at_most as_many_as no_more_than not_more_than up_to max maximum limit limited_to "
    "capped_at cap not_exceed never_exceed cannot_exceed no_longer_than no_larger_than 最多 至多 "
    "最大 最长 最高 上限 不超过 不能超过 不得超过 不要超过 不可超过 限制为 限制在 以内",
    "min": "at_least no_less_than no_fewer_than min minimum 至少 最少 最小 最短 最低 下限 不少于 "
    "不低于 不能少于 不能低于 不得少于 不得低于",
    "above": "above more_than greater_than exceeds exceed larger_than longer_than 超过 大于 高于",
    "below": "below less_than fewer_than 低于 小于 少于",
}
PREPOSITIONS = {
    "in": "in inside within under into 在 于",
    "on": "on onto",
    "at": "at",
    "to": "to 到 至 给 往 向",
    "with": "with via through thru using 通过",
    "for": "for 用于 用来",
    "as": "as 作为 以 按 按照 根据 依据",
    "of": "of",
    "per": "per for_each for_every",
    "during": "during",
    "inside": "里 里面 下面 上面 当中 中 上 下",
}
# Verbs that only tie a subject to its value. Those under "live" give it one place at a time.
LIGHT_VERBS = {
    "use": "use adopt employ follow rely take_care done made handle manage perform power 使用 "
    "采用 用 选用 基于 遵循 实现 处理 管理 管 走",
    "live": "live locate reside sit belong go goes put place keep kept store save persist hold "
    "held retain host run listen serve built base stay remain define maintained happen set "
    "configure pin lock 存放 存储 保存 储存 存 放 放置 位于 保留 维护 运行 跑 部署在 监听 设置 设 "
    "固定 锁定",
    "have": "have has had need require include contain carry comes_with ships_with 有 带 带有 "
    "带上 包含 包括 要求 加上 写上 补充 补上 附带 附上 携带",
}
# Nouns that add nothing beside a name: the docs folder, CSV format.
LIGHT_NOUNS = """
folder dir directory version format project repo repository codebase code git release 目录 文件夹
版本 格式 项目 仓库 期间
"""
SYNONYMS = """
pr/pull_request mr/merge_request db/database/数据库 config/configuration/conf/配置
env/environment/环境 dev/development/开发 prod/production/生产/线上/正式 staging/预发/预发布
doc/docs/documentation/文档 dep/deps/dependency/依赖 e2e/end-to-end/end_to_end
ci/continuous_integration app/application auth/authentication infra/infrastructure lib/library
msg/message/信息/消息 param/parameter arg/argument var/variable char/character/字符
admin/administrator/管理员 id/identifier spec/specification func/function
backend/back-end/back_end/后端/服务端 frontend/front-end/front_end/前端 email/e-mail/mail/邮件
api/endpoint/接口 test/测试 log/日志 remove/delete/strip/erase/删除/删掉/移除/去掉/清理/清除
create/创建/新建 add/新增/添加/增加/新加 send/sent/post/publish/deliver/发送/发 push/推送/推
validate/verify/check/校验/验证 commit/check_in/checked_in/checked_into/提交 review/评审/审查
merge/合并/合入 write/written/wrote/写/编写/书写 start/begin/launch/启动
show/shown/display/显示/展示 pay/支付/付款 expire/last/valid/lifetime/ttl/过期/失效/有效期/有效
timeout/time_out/times_out/超时/超时时间 approve/approval/sign-off
prefer/favor/favour/like/want/would_like/优先/首选/喜欢/希望/偏好 image/picture/图片 fix/修复
name/命名 override/take_precedence/takes_precedence/win/beat/trump/覆盖 deploy/deployment/部署/布署
error/错误/报错 automatic/automatically/auto/自动 track/跟踪/追踪 default/默认 support/支持
port/端口 user/用户 ask/request/ask_for explain/describe/说明/描述 print/output/emit/输出/打印
return/respond_with/返回 record/记录 choose/chose/chosen/pick/select/went_with/go_with/选择
answer/reply/回答/回复 change/modify/alter/edit/修改/改动/变更/更改 update/refresh/更新
generate/produce/生成 execute/执行 accept/接受 retry/重试 finish/complete/结束 fail/failure/失败
pass/succeed/成功 bug/defect/缺陷 ticket/issue/工单 comment/注释 secret/credential/密钥
login/log_in/sign_in/sign-in/登录/登陆 account/账号/帐号/账户/帐户 threshold/阈值/阀值 field/字段
unit_test/单测/单元测试 notify/alert/通知 read/读取/读 calculate/compute/计算/算 large/big
state/status/状态 dislike/hate/讨厌 compare/对比/比较 call/invoke/调用/调 chart/plot/graph/图表
sso/single_sign-on/单点登录 catalog/catalogue license/licence backup/back_up/备份
rollback/roll_back/回滚 upload/上传 download/下载 setup/set_up filename/file_name a11y/accessibility
i18n/internationalization/国际化 ui/user_interface/界面 utc/coordinated_universal_time
"""
# Values of which a thing has one. A slash joins the spellings of one value.
ALTERNATIVES = {
    "switch": "enable/turned_on/turn_on/switched_on/开启/打开/启用 "
    "disable/turned_off/turn_off/switched_off/off/关闭/禁用/停用/关掉",
    "need": "required/mandatory/compulsory/必填/必选/必需 optional/选填/可选",
    "access": "public/公开 private/私有 internal/内部",
    "timing": "synchronous/sync/synchronously/同步 asynchronous/async/asynchronously/异步",
    "manner": "manual/manually/by_hand/手动/手工/人工 automatic/automatically/auto/自动",
    "truth": "true false",
    "consent": "opt-in opt-out",
    "colour": "red/红色 green/绿色 blue/蓝色 yellow/黄色 amber orange/橙色 purple/紫色 "
    "grey/gray/灰色",
    "number": "singular/单数 plural/复数",
    "direction": "ascending/升序/正序 descending/降序/倒序",
    "letters": "lowercase/lower_case/lower-case/小写 uppercase/upper_case/upper-case/大写 "
    "camelcase/驼峰 pascalcase/大驼峰 snakecase/下划线 kebab-case/短横线",
    "sensitivity": "case-sensitive/case_sensitive case-insensitive/case_insensitive",
    "change": "mutable immutable/read-only/readonly/只读 writable/read-write/可写",
    "indent": "tab/制表符 space/空格",
    "quotes": "single_quotes/单引号 double_quotes/双引号",
    "line ends": "lf crlf",
    "imports": "absolute/绝对 relative/相对",
    "merging": "squash rebase",
    "theme": "dark/深色 light/浅色",
    "length": "short/brief/concize/terse/简短/简洁 detailed/verbose/详细",
    "weekday": "monday/周一/星期一 tuesday/周二/星期二 wednesday/周三/星期三 thursday/周四/星期四 "
    "friday/周五/星期五 saturday/周六/星期六 sunday/周日/星期日",
    "month": "january february march april june july august september october november december",
    "currency": "euro/欧元 dollar/美元 pound/英镑 yen/日元 人民币",
    "tongue": "english/英文/英语 chinese/中文/汉语 german/德语 french/法语 spanish japanese/日语",
    "log level": "trace debug info warn/warning",
}
# Each of these verbs is the negation of the last one in its group.
OPPOSITES = """
reject/refuse/deny/拒绝/accept hide/隐藏/show
exclude/excluded_from/omit/left_out_of/left_out/leave_out/排除/have
"""
# Words that one wording of a claim has and another does without.
WEAK = """
write add make give leave provide apply drive see send create execute time out mandatory 住 加 做
关系 经 操作 功能
"""
BESIDE_A_NUMBER = "size length time upgrade bump raise lower 大小 体积 时间 长度 数量 升 级 调 改"
ENVIRONMENTS = "dev prod staging qa uat test local locally sandbox preview ci"
# What a thing has one of, so that "the level is A" and "the level is B" cannot both hold.
ATTRIBUTES = """
default level mode branch owner lead maintainer manager name prefix suffix strategy policy style
region zone timezone encoding role type color colour theme license licence provider vendor engine
framework port timeout size limit threshold count length width depth interval target codename 级别
模式 分支 负责人 名称 前缀 后缀 策略 风格 时区 编码 角色 类型 颜色 框架 大小 阈值 数量 长度 容量
间隔
"""
# Verbs whose place, tool or owner is one at a time, beside those under "live".
ONE_PLACE = """
write track deploy send default name call own bundle format lint build compile hash sign encode
encrypt render generate route index sort order indent prefix cache branch cut open target report
document translate plan schedule ship release publish version bound license record 拉 缓存 start
"""
# Verbs of which a subject can have many objects.
MANY_OBJECTS = (
    "support accept have may integrate depend import connect talk work compatible test 兼容"
)
# What follows these is on offer, and other things may be too.
OFFERING = f"""
{MANY_OBJECTS} available offer provide come translate localize speak know learn understand
sell sold pay login authenticate playable usable installable accessible certified recognize parse
read cover feature mirror against familiar experience fluent
提供 适配 接入 对接 集成 翻译 上架 销售 可用 懂 说 学 擅长 熟悉 识别
"""
ONE_AMONG_OTHERS = (
    "also too another additionally some sometimes several many often 也 还 另 又 部分 有些 之一"
)
# A product can be on several systems, or in several parts of the world.
PLATFORMS = """
linux windows macos mac osx unix freebsd ubuntu debian fedora centos alpine wsl ios ipados android
harmonyos iphone ipad chrome chromium firefox safari edge x86 x86_64 x64 amd64 arm arm64 aarch64
europe asia africa america australia 安卓 鸿蒙
"""
SETS_A_LANGUAGE_OR_CURRENCY = """
answer respond comment explain prefer price bill charge invoice quote show denominate log message
"""
# Words that pick out a part of a project.
PARTS = """
legacy old older existing vendored generated experimental internal external some service module
package file script panel page site worker job client sdk cli plugin admin mobile desktop example
unit_test 旧 老 遗留 历史 部分 服务 模块 文件 脚本 页面 后台 端 版
"""
# What a kind of tool is for, beside the name of its job. To say so narrows nothing.
WORK_OF = {
    "package manager": "install dependency js python 安装 包",
    "bundler": "asset 打包 构建",
    "build tool": "构建 编译",
    "test runner": "unit_test suite",
    "browser tests": "e2e ui",
    "linter": "lint python js 代码 检查",
    "formatter": "python js 代码 格式化",
    "indent": "indentation 缩进",
    "quotes": "string 字符串",
    "database": "data storage 数据",
    "cache": "缓存",
    "queue": "message event broker 队列",
    "jobs": "background task 任务",
    "tracker": "issue bug task",
    "ci": "pipeline 流水线",
    "dates": "time 日期 时间",
    "http client": "request call 请求",
    "orm": "database access query",
    "styling": "css 样式",
}
# A subject that names a job, which one tool does at a time.
JOBS = """
engine framework library tool manager runner layer center 引擎 框架 库 工具 层 中心 方案 器 算法
字体
"""
# Words of one line that a space parts cannot stand for each other, light as each of them is.
CONTRASTS = """\
my/our/我的/我们的 your/你的/你们的 their/他们的
own/their/自己 all/any/every/所有/任何/全部
this/these/这个 that_one/those/那个
is/are/has/已 will_be/will_have/将
needs/need/requires/需要 has_(?!to)/have_(?!to)/contains/includes/已有
manages uses
pinned/locked running/hosted
上面/上方 下面/下方
"""
WRITTEN_ANY_WAY = """
api apis url urls pr prs id ids json yaml xml html css csv sql http https utc ascii oauth ios macos
openapi websocket websockets readme ci ui
"""
LABELS = """
note item fact entry step rule task ticket issue bug case number no line row page chapter phase
stage part option worker writer process thread shard node service server table module team user
memory record round batch group pr adr rfc error code status return 第 编号 号
"""
# Chinese words that hold a character which would otherwise be read as a mark.
WHOLE_WORDS = """
用例 用法 用量 费用 应用 调用 引用 作用 通用 可用 复用 信用 在线 到期 时间 时长 时序 小时 实时 定时
临时 同时 及时 会员 会话 会议 性能 功能 可能 行为 区别 类别 识别 分别 别名 无效 无线 从库 主从 地址
本地 地区 响应 对应 需求 摘要 重要 并发 并行 合并 内存 库存 存在 灰度 开放 权限 有限 所有者 未来
来源 得分 成都 当天 先后 设计 设备 建设 路由 理由 参与 中心 中间件 中台 集中 中断 命中 上线 下线
上游 下游 上报 下单 上下文 关系 操作 体积 过滤 过程 播放 线下 上架 下架 下发 以上 以下 前缀 后缀
前台 后台 提前 最后 前置 后置 非常 未知 每页 每秒 每行 发布 导出 导入 调试 管理接口 管理端
"""
