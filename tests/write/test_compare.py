"""How a new statement stands to an old one. The pairs are model-labelled."""

import json
import random
import time
from collections import Counter
from itertools import combinations

import pytest

from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem.write.compare import (
    LEAST_LIKENESS,
    Relation,
    figures_in,
    is_covered,
    likeness,
    relate,
    wording,
)


def pairs(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


RESPELLED = pairs("""
The timeout is 30 seconds. | the timeout is 30s
Don't commit lock files. | Do not commit lock files
We can't deploy on Fridays! | We cannot deploy on fridays.
It’s built with Bazel. | It is built with bazel
Run the linter before a commit. | Run linter   before commit
Before merging, squash the branch. | Squash the branch before merging.
NEVER rebase `main`. | Never rebase main
DO NOT PUSH TAGS | Do not push tags
KEEP THE BUILD GREEN | Keep the build green.
The API returns JSON. | the api returns json
Batches hold 10,000 rows. | Batches hold 10000 rows
A release needs two approvals. | A release needs 2 approvals
Uploads are capped at 5MB. | Uploads are capped at 5 MB
Label it "urgent". | Label it urgent
We use PostgreSQL 16. | we use postgresql 16
I'm left-handed. | I am left-handed
Do NOT edit the lock file. | Do not edit the lock file.
The flag is called "dry run". | The flag is called “dry run”
备份保留二十一天 | 备份保留 21 天
日志保留 7 天。 | 日志保留7天
日志保留七天 | 日志保留 7 天
端口是８０８０ | 端口是 8080。
提交前，先跑测试！ | 提交前先跑测试
缓存用 Redis（单机）。 | 缓存用redis(单机)
超时是 30 秒钟 | 超时是30秒
""")
REPLACED = pairs("""
附件不能超过 10 MB | 附件不能超过 20 MB
The API timeout is 30 s. | The API timeout is 60 s.
The timeout is 30 s | The timeout is now 2 minutes
The timeout is 30 s | The timeout was changed to 60 s
The timeout is 30 s in staging | The timeout is 45 s in staging
The timeout is 30 s | The timeout is 60 s because billing is slow
The pool size is 10 | The pool size is 25
Backups are kept for 14 days | Backups are kept for 6 months
Coverage must be at least 80% | Coverage must be at least 85%
Helm is pinned to 3.12.1 | Helm is pinned to 3.14.0
The default language is French | The default language is German
The dev server's port is 3000 | The dev server's port is 4000
The default database is PostgreSQL | The default database is MySQL
The timeout is 30 s | The timeout is 60 s, because billing is slow
端口是 3000 | 端口是 4000
并发数是 4 | 并发数是 8
The cache is enabled | The cache is disabled
We use Redis | We no longer use Redis
The build needs Java | The build doesn't need Java anymore
Squash commits | Never squash commits
Guests cannot comment | Guests can comment
We use npm | We no longer use npm, because it is slow
Use npm | Use pnpm instead of npm
Use npm in CI | Use pnpm in CI instead of npm
Indent with tabs | Indent with spaces, not tabs
We use Jest | We switched from Jest to Vitest
The blog is hosted on Netlify | We moved the blog from Netlify to Vercel
The main queue is jobs | The main queue was renamed from jobs to tasks
We use Moment | Moment was replaced by Luxon
日志保留 7 天 | 日志保留 30 天
超时时间是 30 秒 | 超时时间改成 60 秒
连接池大小是 10 | 连接池大小现在是 20
最多重试三次 | 最多重试五次
服务4的负责人是小王 | 服务4的负责人是小李
默认语言是中文 | 默认语言是英文
部署需要审批 | 部署不再需要审批
访客不能评论 | 访客能评论
我们使用 npm | 我们不再使用 npm 了
使用 npm | 不再使用 npm，改用 pnpm
缓存用 Memcached | 缓存改用 Redis
缓存用 Memcached | 缓存从 Memcached 换成了 Redis
用 npm | 把 npm 换成 pnpm
用 npm | 用 pnpm 代替 npm
调试模式是开启的 | 调试模式是关闭的
""")
BOTH_TRUE = pairs("""
Name the folder "Tests" | Name the folder "tests"
Name the bucket Assets. | Name the bucket assets.
Keep models in the Models package. | Keep models in the models package.
The key is called orderId | The key is called orderID.
Use orderId | Never use orderID
The link is 5 Mb | The link is 5 MB.
表名用 Orders。 | 表名用 orders。
Start titles with "WIP:". | Start titles with "WIP".
The link reads "Log In". | The link reads "Log in".
提示语是“保存”。 | 提示语是“保存！”。
Little logging is needed | A little logging is needed
可以，不审批 | 可以不审批
Warn whenever the queue size is 100 | Warn whenever the queue size is 900
Scale out once the pool size is 10 | Scale out once the pool size is 20
In case the port is 80, redirect | In case the port is 8080, redirect
一旦连接数是 100，发告警 | 一旦连接数是 500，发告警
My neighbour's name is Ada | My neighbour's name is Bo
Her language is Dutch | Her language is Czech
The other region is Ohio | The other region is Oregon
For example, the limit is 5 | For example, the limit is 50
The open incident is 118 | The open incident is 121
其中一个端口是 80 | 其中一个端口是 443
他的语言是中文 | 他的语言是英文
已知的错误码是 404 | 已知的错误码是 502
分隔符用“，” | 分隔符用“；”
Indent with `  ` | Indent with `    `
Use mocks in tests | Don't always use mocks in tests
磁盘超过 80%，发告警 | 磁盘超过 95%，发告警
密码最少 8 位 | 密码最多 64 位
Port 22 must stay closed | Port 3389 must stay closed
Feature flag 4 controls checkout | Feature flag 5 controls checkout
Worker 1 wrote note 3 | Worker 1 wrote note 4
The app is available in French | The app is available in German
Never log tokens | Never log passwords
We support Python 3.11 | We support Python 3.12
The server listens on port 80 | The server listens on port 443
Run A before B | Run B before A
Only admins can delete | Admins can only delete
Copy with cp -r | Copy with cp -R
Stage with git add . | Stage with git add
The separator is ; | The separator is ,
Use docker-compose | Use docker compose
No, use the cache | No use the cache
Retry 502 errors | Retry 503 errors
Send a reminder 7 days before expiry | Send a reminder 1 day before expiry
The 5 minute job cleans up | The 10 minute job cleans up
We offer a trial of 7 days | We offer a trial of 30 days
Disks come in 10 GB | Disks come in 20 GB
Page someone if the lag is 5 minutes | Page someone if the lag is 30 minutes
One reserved port is 80 | One reserved port is 443
A known bad version is 1.2 | A known bad version is 1.4
The image limit is 5 MB | The image limit is 30 seconds
The default branch is main | The default branch is protected
The user is Chinese | The user is Buddhist
The database is Postgres | The database is slow
The timeout is 30 s and retries are off | The timeout is 60 s
The timeout is 30 s in staging | The timeout is 60 s
The timeout is 30 s | The timeout is 60 s in staging
The timeout is 30 s | The timeout was 60 s
The timeout is 30 s | The timeout is 60 s?
Some tests need Docker | Some tests do not need Docker
Log it when the job is retried | Log it when the job is not retried
Files in git are backed up | Files not in git are backed up
Users who are verified get mail | Users who are not verified get mail
We use Redis and Kafka | We no longer use Redis
We use npm | We no longer use npm, except in CI
We use npm | We no longer use npm in CI
Use npm | Use pnpm in CI instead of npm
Use npm | On Windows use pnpm instead of npm
Use npm | Never use pnpm instead of npm
Never use npm | Use pnpm instead of npm
We use Jest | We have not switched from Jest to Vitest
We use Jest | We switched from Jest to Vitest for the widget
We use Jest | We switched from Jest to Vitest but went back
We use Jest | We may switch from Jest to Vitest
Uploads are stored in tmp | Uploads are moved from tmp to S3
服务4的负责人是小王 | 服务5的负责人是小王
22 端口必须关闭 | 3389 端口必须关闭
支持 Python 3.11 | 支持 Python 3.12
服务监听端口 80 | 服务监听端口 443
到期前 7 天发提醒 | 到期前 1 天发提醒
试用期可以选 7 天 | 试用期可以选 30 天
必须遵守第 3 条 | 必须遵守第 4 条
归档 2023 年 | 归档 2024 年
删除活跃用户 | 删除不活跃用户
需要审批的变更要登记 | 不需要审批的变更要登记
能联网时写日志 | 不能联网时写日志
有些接口需要登录 | 有些接口不需要登录
不，要用缓存 | 不要用缓存
小王是后端 | 小王是组长
默认分支是 main | 默认分支是受保护的
日志保留 7 天，每晚压缩 | 日志保留 30 天
日志保留 7 天 | 审计日志保留 30 天
缓存用 Redis | 队列改用 Kafka
用 npm | 如果太慢就把 npm 换成 pnpm
用 npm | 不要把 npm 换成 pnpm
用 npm | 把 npm 换成 pnpm 了吗
用 npm | 在 CI 里用 pnpm 代替 npm
先备份再迁移 | 先迁移再备份
""")
REWORDED_UPDATES = pairs("""
Standup is at 9:30. | We pushed standup back to ten.
The linter is flake8. | Ruff does all our linting from here on.
Secrets live in Vault. | All secrets were put into AWS Parameter Store.
Maria owns billing. | Tom took over billing last week.
I live in Berlin. | I have just left Berlin for Lisbon.
Images are served by Cloudinary. | We resize and deliver images ourselves with imgproxy.
The queue is RabbitMQ. | Kafka carries every message queue job now.
Deploys need manual approval. | Merging to main deploys automatically.
Errors go to Sentry. | Datadog is where we track errors.
The cache lasts an hour. | Cached pages expire after five minutes.
Use Enzyme for component tests. | Enzyme is gone; write them with Testing Library.
Invoices are rendered by wkhtmltopdf in a sidecar, which needs the fonts volume. | Invoices are rendered by Typst.
Staging is rebuilt every Sunday night from an anonymised dump of production. | Staging is now rebuilt daily.
Docs are built with Sphinx. | We gave up on Sphinx after the theme broke twice, and MkDocs builds the site.
The user likes long explanations. | Keep explanations brief.
站会在九点半。 | 站会推迟到十点开。
账单模块归小王管。 | 小李接手了账单。
我住在北京。 | 我上个月从北京搬去了杭州。
消息队列用 RabbitMQ。 | 队列全部换到 Kafka 上了。
发布需要人工审批。 | 合并后自动发布。
缓存一小时过期。 | 页面缓存只留五分钟。
密钥放在 Vault 里。 | 所有密钥都交给 KMS 托管。
报表每天凌晨两点由定时任务生成，结果写到 OSS。 | 报表改为实时生成。
搜索基于 Solr。 | 全文搜索现在走 Elasticsearch 集群。
每周四发版。 | 发版日定在周二。
""")  # noqa: E501


@pytest.mark.parametrize(("old", "new"), RESPELLED)
def test_a_respelling_is_the_same(old, new):
    assert relate(old, new) is relate(new, old) is Relation.SAME
    assert {wording(old)} == {wording(new)}


@pytest.mark.parametrize(("old", "new"), REPLACED)
def test_a_changed_value_or_a_named_change_replaces(old, new):
    assert relate(old, new) is Relation.REPLACES


@pytest.mark.parametrize(("old", "new"), BOTH_TRUE)
def test_statements_that_may_both_hold_are_both_kept(old, new):
    assert relate(old, new) in {Relation.ALIKE, Relation.APART}


def test_updates_in_other_words_are_alike():
    found = Counter(relate(old, new) for old, new in REWORDED_UPDATES)
    assert found[Relation.ALIKE] >= 24
    assert found[Relation.SAME] == 0


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("Use npm", "Use pnpm", Relation.ALIKE),
        ("Always use npm", "We use pnpm now", Relation.ALIKE),
        ("Use tabs for indentation", "Use Redis for sessions", Relation.APART),
        ("Money is stored as integer cents", "Never deploy on Fridays", Relation.APART),
        ("金额一律以分为单位", "注释一律写中文", Relation.APART),
        ("", "...", Relation.APART),
    ],
)
def test_a_word_that_any_rule_has_links_only_the_shortest(old, new, relation):
    assert relate(old, new) is relation
    assert (likeness(old, new) >= LEAST_LIKENESS) == (relation is Relation.ALIKE)


def test_a_long_text_outlives_a_change_to_one_value():
    rules = " ".join(f"Step{number} is logged." for number in range(100))
    assert relate(f"{rules} The limit is 5", f"{rules} The limit is 6") is Relation.ALIKE


@pytest.mark.parametrize(
    ("name", "least_same", "least_replaced"),
    [("reconcile", 5, 15), ("reconcile-traps", 4, 10)],
)
def test_no_labelled_memory_is_lost(name, least_same, least_replaced):
    rows = read_json_lines(FIXTURES / f"coding/{name}.jsonl")
    found = Counter((row["relation"], relate(row["old"], row["new"])) for row in rows)
    assert found["distinct", Relation.SAME] == found["distinct", Relation.REPLACES] == 0
    assert found["update", Relation.SAME] == found["changed", Relation.SAME] == 0
    assert found["duplicate", Relation.SAME] >= least_same
    assert found["update", Relation.REPLACES] >= least_replaced
    assert found["update", Relation.APART] == 0


def test_few_entries_of_one_store_are_alike():
    found = Counter()
    for path in [*FIXTURES.glob("coding/recall/*.json"), *FIXTURES.glob("recall/*.json")]:
        texts = [one["content"] for one in json.loads(path.read_bytes())["memories"]]
        found.update(relate(old, new) for old, new in combinations(texts, 2))
    assert found[Relation.SAME] == found[Relation.REPLACES] == 0
    assert 0 < found[Relation.ALIKE] < 0.006 * found.total()


def test_figures_are_read_in_one_spelling():
    assert figures_in("Two workers take 10,000 rows in 30s on v1.2") == {"2", "10000", "30", "1.2"}
    assert figures_in("重试三次，间隔５秒") == {"3", "5"}


def test_a_text_is_covered_by_one_with_its_terms_and_its_negation():
    assert is_covered("Use pnpm", by="This repo installs packages with pnpm.")
    assert is_covered("Don't use npm", by="Never use npm here.")
    assert not is_covered("Use npm", by="Do not use npm.")
    assert not is_covered("使用 npm", by="不要使用 npm")
    assert not is_covered("Use pnpm in CI", by="Use pnpm.")


def test_any_text_is_itself_and_no_digit_or_negation_is_lost():
    chance = random.Random(0)
    texts = [text for pair in RESPELLED + REPLACED + BOTH_TRUE for text in pair]
    pieces = [*" ".join(texts).split(), *"`'\"().,;:?!=\0\n\ud800²，的是不一 "]
    for _ in range(1_000):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randrange(9)))
        assert relate(text, text) is Relation.SAME
        assert relate(text, chance.choice(texts)) in Relation
        changed = [f"{text} not", f"Never {text}", f"不{text}"] + [
            f"{text[:at]}{(int(digit) + 1) % 10}{text[at + 1 :]}"
            for at, digit in enumerate(text)
            if digit.isdecimal()
        ]
        for other in changed:
            assert Relation.SAME not in {relate(text, other), relate(other, text)}


@pytest.mark.parametrize("piece", ["a", "1", "1,000", "1.", "`", "` ", "'", "一", "changed from "])
def test_the_longest_junk_is_compared_quickly(piece):
    text = piece * (10_000 // len(piece))
    start = time.process_time()
    assert relate(f"{text} x", f"{text} y") is not Relation.SAME
    assert time.process_time() - start < 0.5


def test_case_counts_when_it_is_all_that_differs_in_a_value():
    assert relate("The prefix is Release.", "The prefix is release.") is Relation.ALIKE
    assert relate("The prefix is Release.", "the prefix is release") is Relation.SAME
