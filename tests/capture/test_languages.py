"""Requests, orders and taking back, in every language of the table."""

import pytest

from claude_mem.capture.kinds import kind_of
from tests.helpers import actions, assistant, contents, user


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ("請記住：測試環境的資料庫每週一重建。", "測試環境的資料庫每週一重建。"),
        ("幫我記一下，預發環境要連 VPN", "預發環境要連 VPN。"),
        ("記著，發票每週一寄出", "發票每週一寄出。"),
        ("別忘了：金額一律用整數儲存", "金額一律用整數儲存。"),
        ("Merk dir, dass die Rechnungen montags rausgehen.", "die Rechnungen montags rausgehen."),
        ("Bitte merke dir: Der Testserver heißt Reiher.", "Der Testserver heißt Reiher."),
        ("Denk daran, dass wir Postgres nutzen.", "wir Postgres nutzen."),
        ("Vergiss nicht: Das Büro ist in Köln.", "Das Büro ist in Köln."),
        ("Das Büro ist in Köln. Merk dir das.", "Das Büro ist in Köln."),
        ("Merken Sie sich bitte, dass das Büro in Köln ist.", "das Büro in Köln ist."),
        ("Recuerda que las facturas salen los lunes.", "las facturas salen los lunes."),
        ("Por favor, ten en cuenta que usamos Postgres.", "usamos Postgres."),
        ("Acuérdate de que la oficina está en Lima.", "la oficina está en Lima."),
        ("No olvides que el despliegue es manual.", "el despliegue es manual."),
        (
            "Запомни, что счета отправляются по понедельникам.",
            "счета отправляются по понедельникам.",
        ),
        ("Запомните, пожалуйста: офис находится в Казани.", "офис находится в Казани."),
        ("Имей в виду, что мы используем Postgres.", "мы используем Postgres."),
        ("Офис находится в Казани. Запомни это.", "Офис находится в Казани."),
        ("請求書は毎週月曜日に送ることを覚えておいて。", "請求書は毎週月曜日に送る。"),
        ("覚えておいてください：本番DBは読み取り専用です。", "本番DBは読み取り専用です。"),
        ("オフィスは大阪にあります。覚えておいてね。", "オフィスは大阪にあります。"),
        ("リリースは火曜日だと覚えといて。", "リリースは火曜日だ。"),
        ("これは覚えて。デプロイは手動です。", "デプロイは手動です。"),
        ("기억해 줘: 청구서는 월요일마다 발송돼.", "청구서는 월요일마다 발송돼."),
        ("청구서는 월요일에 나간다는 걸 기억해 주세요.", "청구서는 월요일에 나간다."),
        ("사무실은 부산에 있어. 기억해 둬.", "사무실은 부산에 있어."),
    ],
)
def test_a_request_is_kept_in_its_own_words_and_script(memory, said, content):
    assert actions(memory.capture([user(said)])) == ["added"]
    assert contents(memory.list()) == [content]


@pytest.mark.parametrize(
    "said",
    [
        "以後都用繁體中文回答",
        "從現在開始，提交前先跑測試",
        "永遠不要直接推到 main",
        "這個專案裡禁止使用全域變數",
        "回覆請用繁體中文",
        "Ab jetzt bitte pnpm statt npm verwenden.",
        "Verwende von nun an Tabs zum Einrücken.",
        "Niemals direkt auf main pushen.",
        "A partir de ahora, usa pnpm en vez de npm.",
        "Nunca hagas push directo a main.",
        "Отныне используй только pnpm.",
        "Никогда не пушь напрямую в main.",
        "今後はコミット前に必ずテストを実行してください。",
        "これからは日本語で答えて。",
        "mainに直接pushは絶対にしないでください。",
        "앞으로는 커밋 전에 테스트를 실행해 줘.",
        "절대 main에 직접 푸시하지 마.",
    ],
)
def test_a_standing_order_goes_with_every_prompt(memory, said):
    (outcome,) = memory.capture([user(said)])
    assert outcome.content in memory.recall("rename the billing module").text


@pytest.mark.parametrize(
    "said",
    [
        "你還記得上次那個匯出腳本嗎？",
        "暫時先別跑測試",
        "以後再說吧",
        "幫我加一個記住密碼的功能",
        "Erinnerst du dich an den CSV-Export?",
        "Merkst du dir, dass die Rechnungen montags rausgehen?",
        "Ich merke, dass der Build langsam ist.",
        "Immer wenn ich speichere, stürzt die App ab.",
        "Nie wieder so ein Tag.",
        "Vielleicht sollten wir ab jetzt pnpm verwenden.",
        "Merk dir, dass der Port vorerst 8080 ist.",
        "Ab jetzt funktioniert der Build wieder.",
        "¿Recuerdas que usamos Postgres?",
        "Recuerda el exportador de antes.",
        "Nunca he visto este error.",
        "Siempre falla el mismo test.",
        "El navegador recuerda que el usuario entró.",
        "Помнишь тот экспортёр?",
        "Никогда не видел такой ошибки.",
        "Всегда падает один и тот же тест.",
        "Теперь почини сборку.",
        "前のエクスポーターを覚えていますか？",
        "パスワードを覚えておく機能を追加して。",
        "これからテストを書きます。",
        "今後の予定を教えて。",
        "그 버그 기억해?",
        "앞으로 이동 버튼을 추가해 줘.",
        "절대 경로로 바꿔 줘.",
        "Merk dir das nicht: Ich kündige im März.",
    ],
)
def test_a_question_a_report_or_a_task_makes_no_entry(memory, said):
    memory.capture([user(said)])
    assert memory.list(all=True) == []


@pytest.mark.parametrize(
    "rule",
    [
        "Niemals direkt auf main pushen.",
        "Pushe nie direkt auf main.",
        "Secrets dürfen nicht ins Repo.",
        "Force-Push ist verboten.",
        "Keine Zugangsdaten committen.",
        "Nicht direkt auf main pushen.",
        "Kein Force-Push auf main.",
        "Generierte Dateien nicht von Hand bearbeiten.",
        "Jede Migration muss umkehrbar sein.",
        "Nunca hagas push directo a main.",
        "Está prohibido usar var.",
        "No subas secretos al repositorio.",
        "Jamás edites los archivos generados.",
        "Никогда не пушьте напрямую в main.",
        "Запрещено коммитить секреты.",
        "Нельзя редактировать сгенерированные файлы.",
        "Не используйте var.",
        "mainに直接pushしないこと。",
        "生成ファイルを編集してはいけません。",
        "秘密情報のコミットは厳禁。",
        "必ずテストを実行する。",
        "varは使用しない。",
        "var를 사용하지 않는다.",
        "main에 직접 푸시하지 마세요.",
        "비밀 키 커밋 금지.",
        "생성된 파일을 수정하면 안 됩니다.",
        "嚴禁直接推送到 main。",
        "絕對不可提交金鑰。",
        "請勿修改產生的檔案。",
        "提交前必須執行測試。",
    ],
)
def test_a_prohibition_or_a_duty_is_a_constraint(rule):
    assert kind_of(rule) == "constraint"


@pytest.mark.parametrize(
    "statement",
    [
        "Die Rechnungen gehen montags raus.",
        "Der Cache ist nicht persistent.",
        "Las facturas salen los lunes.",
        "El caché no es persistente.",
        "Счета отправляются по понедельникам.",
        "Кэш не сохраняется.",
        "請求書は月曜日に送られます。",
        "設定は絶対パスで保存されています。",
        "설정은 절대 경로로 저장됩니다.",
        "測試環境的資料庫每週一重建。",
        "Immer handles the store's drafts.",
    ],
)
def test_a_plain_statement_is_a_fact(statement):
    assert kind_of(statement) == "fact"


@pytest.mark.parametrize(
    "said",
    [
        "Forget that.",
        "Actually, forget that.",
        "Scratch that.",
        "Never mind.",
        "Sorry, ignore that.",
        "Please disregard what I just said.",
        "Undo that, I was wrong.",
        "That's wrong, forget it.",
        "Don't remember that after all.",
        "Forget that. Now fix the login page.",
        "忘掉刚才那句话",
        "刚才那条不算",
        "算了，别记了",
        "撤销刚才那条",
        "剛才那句當我沒說",
        "忘掉剛剛說的",
        "Vergiss das.",
        "Ach, vergiss das bitte wieder.",
        "Oops, that was wrong. Please forget it.",
        "Remove that from memory.",
        "删掉刚才那条记忆",
        "Olvida eso.",
        "No, olvida eso.",
        "Olvídalo, por favor.",
        "Забудь это.",
        "今のは忘れてください。",
        "방금 건 잊어 줘.",
    ],
)
def test_what_is_taken_back_in_the_next_turn_is_in_no_recall(memory, said):
    talk = [user("Remember that the office is in Leeds."), assistant("Noted.")]
    talk += [user("Remember that demos run on the osprey cluster."), assistant("Noted: osprey.")]
    memory.capture(talk, "s1")
    memory.capture([*talk, user(said), assistant("Done.")], "s1")
    assert contents(memory.list(all=True)) == ["The office is in Leeds."]
    assert "osprey" not in memory.recall("which cluster do demos run on?").text


@pytest.mark.parametrize(
    "said",
    [
        "Don't forget that.",
        "Ignore that warning.",
        "Undo that commit.",
        "If the job hangs, cancel that.",
        "别忘了这个",
        "Vergiss das nicht.",
        "No olvides eso.",
        "Не забудь это.",
        "忘れないでください。",
        "잊지 마.",
    ],
)
def test_what_only_resembles_taking_back_removes_nothing(memory, said):
    memory.capture([user("Remember that the demos run on osprey."), assistant("OK."), user(said)])
    assert contents(memory.list()) == ["The demos run on osprey."]


def test_undoing_some_work_takes_back_no_request_that_came_with_it(memory):
    said = user("From now on use tabs. Reformat the parser.")
    memory.capture([said, assistant("Done."), user("Undo that.")])
    assert contents(memory.list()) == ["Use tabs."]


@pytest.mark.parametrize(
    "form",
    [
        "這個不要儲存：{}",
        "Bitte nicht speichern: {}",
        "Speichere das nicht: {}",
        "No guardes esto: {}",
        "Не сохраняй это: {}",
        "これは保存しないで：{}",
        "이건 저장하지 마: {}",
    ],
)
def test_a_turn_that_is_not_to_be_saved_is_not(memory, form):
    memory.capture([user(form.format("Zebra Quokka 2031")), assistant("OK.")])
    assert memory.episodes() == []
