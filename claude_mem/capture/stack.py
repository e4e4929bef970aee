"""Well-known technologies, by the job that they do. A project picks one for each job."""

import re

# An underscore stands for a space, and a slash joins the spellings of one name.
_BY_JOB = {
    "language": "python javascript/js typescript/ts java/jdk golang/Go rust ruby php kotlin Swift "
    "scala elixir erlang haskell clojure c++/cpp c#/csharp objective-c Dart lua perl zig",
    "runtime": "node/nodejs/node.js deno",
    "package manager": "npm pnpm yarn bun pip uv poetry pipenv pdm conda Hatch cocoapods spm",
    "build tool": "maven/mvn gradle bazel sbt cmake meson",
    "bundler": "webpack vite rollup esbuild Parcel rspack turbopack tsup",
    "monorepo": "nx turborepo lerna",
    "test runner": "jest vitest mocha jasmine pytest unittest rspec minitest junit testng xunit "
    "nunit",
    "browser tests": "cypress playwright selenium puppeteer webdriverio",
    "linter": "eslint biome oxlint tslint ruff flake8 pylint",
    "formatter": "Prettier Black yapf autopep8 dprint gofmt gofumpt",
    "type checker": "mypy pyright",
    "front end": "React vue/vue.js/vuejs angular svelte solidjs preact jquery htmx",
    "app framework": "next.js/nextjs nuxt remix astro sveltekit gatsby",
    "cross platform": "flutter react_native uni-app/uniapp taro electron tauri ionic",
    "web framework": "django flask fastapi rails sinatra laravel symfony Express koa fastify hono "
    "nestjs spring_boot/springboot quarkus Gin beego Echo Fiber axum actix asp.net",
    "state": "redux zustand mobx recoil jotai pinia vuex",
    "components": "mui/material_ui ant_design/antd element_plus element_ui chakra shadcn vuetify "
    "naive_ui vant bootstrap",
    "styling": "tailwind/tailwindcss sass/scss styled-components css_modules unocss",
    "dates": "moment.js/momentjs dayjs/day.js date-fns luxon",
    "http client": "axios httpx aiohttp okhttp retrofit",
    "json": "jackson gson fastjson moshi",
    "validation": "zod Yup joi valibot pydantic marshmallow",
    "orm": "prisma drizzle typeorm sequelize knex sqlalchemy peewee hibernate jpa mybatis "
    "mybatis-plus jooq gorm sqlx sqlc dapper",
    "migrations": "alembic flyway liquibase",
    "database": "postgres/postgresql/pg mysql mariadb sqlite mongodb/mongo dynamodb cassandra "
    "cockroachdb tidb oceanbase Oracle sql_server/mssql firestore 达梦",
    "warehouse": "bigquery snowflake redshift clickhouse duckdb doris databricks",
    "cache": "redis memcached valkey hazelcast",
    "search": "elasticsearch opensearch solr meilisearch typesense algolia",
    "queue": "kafka rabbitmq rocketmq pulsar nats sqs activemq",
    "jobs": "celery rq dramatiq sidekiq resque bullmq quartz xxl-job",
    "workflows": "airflow dagster prefect Temporal",
    "protocol": "REST graphql grpc trpc SOAP thrift dubbo",
    "web server": "nginx apache caddy traefik haproxy Envoy",
    "app server": "gunicorn uvicorn uwsgi tomcat jetty undertow puma",
    "host": "aws gcp/google_cloud azure heroku vercel netlify fly.io Render Railway digitalocean "
    "hetzner 阿里云/aliyun 腾讯云 华为云",
    "object store": "s3 gcs minio OSS 七牛云",
    "cdn": "cloudflare cloudfront fastly akamai",
    "containers": "docker podman",
    "orchestrator": "kubernetes/k8s Nomad ecs docker_swarm",
    "infrastructure": "terraform opentofu pulumi cloudformation cdk",
    "provisioning": "ansible Chef Puppet",
    "service registry": "nacos Apollo consul etcd zookeeper eureka",
    "ci": "jenkins github_actions gitlab_ci circleci travis/travis_ci buildkite teamcity Drone",
    "forge": "github gitlab bitbucket gitea gitee",
    "dependency updates": "Renovate dependabot",
    "tracker": "jira Linear asana trello youtrack redmine github_issues 禅道 tapd",
    "wiki": "confluence Notion 语雀",
    "api docs": "swagger yapi apifox postman",
    "chat": "Slack Teams discord mattermost 钉钉 飞书 企业微信/企微",
    "paging": "pagerduty opsgenie",
    "errors": "sentry rollbar bugsnag",
    "monitoring": "datadog prometheus new_relic zabbix",
    "tracing": "jaeger zipkin skywalking",
    "logging": "log4j log4j2 logback winston pino structlog loguru zap logrus zerolog slog",
    "mail": "sendgrid postmark mailgun ses",
    "payments": "Stripe adyen braintree Paddle",
    "sign-in": "auth0 okta keycloak cognito Clerk",
    "flags": "launchdarkly Unleash flagsmith",
    "password hash": "bcrypt scrypt argon2 argon2id pbkdf2",
    "learning": "pytorch tensorflow jax",
    "data frames": "pandas polars",
}
# Those with capitals are everyday words too, and count only as they are written here.
_SPELLINGS = {
    spelling.replace("_", " "): (name.partition("/")[0].casefold(), job)
    for job, names in _BY_JOB.items()
    for name in names.split()
    for spelling in name.split("/")
}
_BY_FOLDED = {spelling.casefold(): found for spelling, found in _SPELLINGS.items()}
_ALTERNATIVES = "|".join(
    f"(?-i:{re.escape(spelling)})" if spelling != spelling.lower() else re.escape(spelling)
    for spelling in sorted(_SPELLINGS, key=len, reverse=True)
)
TECHNOLOGY = re.compile(
    rf"(?<![a-z_])(?:{_ALTERNATIVES}|go(?=\s?1\.\d))(?![a-z_]|[./-][a-z]|/)",
    re.IGNORECASE | re.ASCII,
)
OF_A_STACK = re.compile(
    r"\b(?:sql|css|html|jsx|tsx|bash|numpy|f-strings?|dataclass(?:es)?|lombok|swiftui|android|ios"
    r"|(?:in|any|for) (?:go|react|swift)|go (?:code|modules?|files?)|(?-i:use[A-Z]\w+))\b"
    r"|\w\(\)|(?<![\w.])\.[a-z]{1,6}\b(?<!\.env)|\w\.(?:py|[jt]sx?|go|rs|rb|java|kt|toml)\b",
    re.IGNORECASE | re.ASCII,
)


def identify(spelling: str) -> tuple[str, str]:
    """The usual name and the job of something that TECHNOLOGY matched."""
    return _BY_FOLDED[spelling.casefold()]


def names_a_stack(text: str) -> bool:
    return bool(TECHNOLOGY.search(text) or OF_A_STACK.search(text))
