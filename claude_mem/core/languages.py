"""The words that cmem acts on, for each language. core/phrases.py gives the notation.

A word belongs here if many people would say it. What is missed is still kept as an episode.
Chinese is written in Simplified characters, and Traditional text is read as that.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from claude_mem.core.phrases import Phrases
from claude_mem.core.text import HAS_UNSPACED


class Language(NamedTuple):
    """One row of the table. Any list may be empty."""

    code: str

    # Secrets. All but the last are plain words with spaces between them. "_" is a space or a hyphen
    # that may be left out, and "*" a short ending. A label also counts at the end of a compound.
    password: str = ""
    key: str = ""
    login: str = ""
    of: str = ""
    """As in "the password for staging"."""
    equals: str = ""
    describes: str = ""
    """What is said of a password, and is none."""

    # What is to be kept
    remember: str = ""
    that: str = ""
    """May stand between the request and its statement."""
    can_you: str = ""
    """Makes a request of a question."""
    from_now_on: str = ""
    order: str = ""
    """A clause that says what to do always, or never."""
    must: str = ""
    """Any prohibition or duty, which makes a statement a constraint."""
    changed: str = ""
    """Marks a statement as news, which may correct an entry."""
    myself: str = ""

    # What is not
    question: str = ""
    maybe: str = ""
    for_now: str = ""
    hands_over: str = ""
    """What follows is a draft, a role, or somebody else's message."""
    dont_save: str = ""
    forget_that: str = ""
    never_mind: str = ""
    """Takes back a request, and otherwise only changes course."""

    # Relative dates, which dateparser reads. In the last four, § stands for the date.
    day: str = ""
    days_ahead: str = ""
    week: str = ""
    month: str = ""
    weekday: str = ""
    this: str = ""
    next: str = ""
    respelled: tuple[tuple[str, str], ...] = ()
    """What dateparser does not know, in words that it does."""
    recurs: str = ""
    """The date moves with the day on which the statement is read."""
    any_day: str = ""
    """Here "today" is a thing that a program deals with, or means "nowadays"."""
    since: str = ""
    happened: str = ""

    look_alikes: str = ""
    """No word counts inside one of these."""


ENGLISH = Language(
    "en",
    password="password passwd passcode",
    key="secret credential bearer authorization cookie",
    of="for of to on in at",
    equals="is was",
    remember="[always] remember/memorise/memorize, keep/bear in mind, don't/do_not/never forget",
    can_you="can/could/would/will you",
    from_now_on="""from now/today/this_point/here on(ward)(s) [out/:], going/moving forward(s) [:],
        henceforth [:], starting/as_of now/today [:], as a general rule [:],
        in [all] future sessions/conversations [:], in [the] future [:]""",
    must="""must, mustn't, shall, forbidden, prohibited, banned, mandatory, not allowed/permitted,
        no exceptions, is/are required, has/have to, may not, should not, shouldn't""",
    changed="""actually, now, nowadays, these days, anymore, any more, no longer, instead,
        correction, changed, moved, switched, migrated, raised, lowered, increased, reduced, bumped,
        renamed, upgraded, went up/down, back to, decided, again, recently, yesterday,
        [since] last week/month, ^ no/nope/update :, i was wrong, my mistake""",
    myself="i, im, my, me, mine, myself",
    for_now="""for now, for the moment/time_being, right/just now, at the moment ;,
        for/in/during/just/only this once/time/session/conversation/chat/round/reply/answer/task,
        for the rest of this/the session/conversation/chat, temporarily ;""",
    never_mind="""forget [about] it/that, never mind [that], nevermind, nvm, i take that/it back,
        scratch/strike/scrap/disregard/ignore/undo/cancel/retract/delete/drop [all/of] that
        [last/one/rule/memory/note/request], i ['ve] changed my mind, [i_was] just kidding,
        scratch/strike/scrap/disregard/ignore/undo what i [just] said/told_you,
        scratch/disregard/ignore/undo/forget my/the last/previous message/request/rule/one,
        don't/do_not remember that after all, remove/delete/erase that/it from memory,
        scratch/disregard/ignore/forget the above""",
    day="""[the] day after tomorrow, [the] day before yesterday, today, tonight, tomorrow, tmrw,
        yesterday, this morning/afternoon/evening, last night, * days/weeks ago""",
    days_ahead="in * day(s)/week(s), * day(s)/week(s) from now",
    week="this/next/last week, this/next weekend",
    month="this/next/last month",
    weekday="monday, tuesday, wednesday, thursday, friday, saturday, sunday",
    this="this [coming]",
    next="next",
    respelled=(
        ("weekend", "week"),
        ("tmrw", "tomorrow"),
        ("this (morning|afternoon|evening)", "today"),
    ),
    recurs="""every, each, daily, nightly, hourly, always, usually, whenever, default(s), ^ a/an *,
        shows, loads, displays, covers, lists, counts, includes, means, fetches,
        from/than/the/like/such_as §, *s of §, *s *ed §, *s what ... §""",
    any_day="""before/after §, *s on §, ^ § is *ed, *s due §, *s that/which are/were *ed §,
        highlight(s)/mark(s)/select(s)/include(s)/exclude(s)/skip(s)/allow(s)/disable(s) §,
        *s can't/cannot ... for §, we/it [only] support(s)/use(s)/require(s) ... § $""",
    since="starting/beginning/effective/since/as_of [from] §, from § on(ward)(s)",
    happened="was, were, had, did, got, went, made, took, became, began, left, chose, *ed",
)

CHINESE = Language(
    "zh",
    password="密码 口令 账密 帐密 通行码",
    key="密钥 秘钥 私钥 金钥 令牌 权杖 凭证 凭据 授权码 激活码 访问码 鉴权码",
    login="登录 登入 账号 帐号",
    equals="是 为",
    remember="""记住, 牢记, 谨记, 切记, 记一下, 记一笔, 记下(来), 记着, 记好, 记牢, 记起来,
        记个事(儿), 备忘(一)(下), 存/记/加/留/写 个 备忘/记忆,
        存一下/记录(一)下/记/新规矩/新规则/新规定/长期规则/长期有效 :,
        存/记/写/加 到/进/入/在 [你的/长期] 记忆/备忘(录)/笔记/偏好 [里/中],
        立/定 [个/条] 规矩 :""",
    from_now_on="从 现在/今天/今 开始/起/往后/以后, 即日起, 今后, 往后, 以后",
    must="""必须, 禁止, 严禁, 不得, 不要, 不允许, 不准, 不许, 不可以, 务必, 一律, 始终, 切勿, 请勿,
        绝不, 永远, 只能, 强制, 不能, 一定要, 绝对不, 千万 不/别, ; 不可/勿/别, 。别""",
    changed="""其实, 现在, 已(经), 不再, 不对, 更正, 决定, [我] 说/记 错了,
        改/换/变/调(整)/升(级)/降/迁(移)/提高/搬 成/为/到/用""",
    myself="我, 本人",
    for_now="暂时, 暂且, 先 别/不/这样, 这/本 次/回/轮, 等会, 一会, 待会, 眼下",
    never_mind="""算了, [我] 撤回/收回/撤销/取消 [刚才/刚刚/上面/上一/说/的/那/这/句/条/个/话],
        刚才/刚刚/上面/上一/那/这 [说/的/那/句/条/个/话] 不算/作废/取消/撤回/当我没说(过),
        别/不用 记, 我 改主意, 开玩笑的, 删掉/删除 [刚才/刚刚/那/这/条/个/的] 记忆""",
    day="大后天, 后天, 前天, 今天, 今晚, 今早, 明天, 明晚, 明早, 昨天, 昨晚",
    days_ahead="1/2/3/4/5/6/7/8/9/一/两/三/四/五/六/七/八/九/十 [0/1/2/3/4/5/6/7/8/9] 天/周 (之)后",
    week="本/这/下/上 (个) 周/星期/礼拜 (末)",
    month="本/这个/下(个)/上(个) 月",
    weekday="周/星期/礼拜 一/二/三/四/五/六/日/天",
    this="本/这 (个)",
    next="下 (个)",
    respelled=(
        *((f"{word}(?=..+)", str(n)) for n, word in enumerate("一两三四五六七八九十", 1)),
        ("(?<=[今明昨])[早晚]", "天"),
        ("(?<=[本这下上])个?(星期|礼拜|周)末?", "周"),
        ("这个?", "本"),
        ("之", ""),
    ),
    recurs="每, 总是, 始终, 默认, 一律, 通常, 显示/展示/统计/加载/查询/汇总 ... §",
    any_day="""早于/晚于/大于/小于/等于/选/选择/排除/包含/跳过 §, 把/将 § 标/设/当/作,
        § ... 标出/标红/高亮""",
    since="§ 起/开始/以后/之后, 从 §",
    happened="了, 已, 刚",
    look_alikes="""我们, 不可 变/能/用/见/靠, 别名, 别的, 别人, 线/以/上/一 上/下 周/月, 周期,
        版/脚/成/基/文/样 本, 然/之/最/以 后天, 目/当/之 前天, 说/证 明天, 如今,
        二/三/四/五/六/七/八/九 十, 十 一/二/三/四/五/六/七/八/九""",
)

_DE_PLEASE = "[bitte/und/also/noch/übrigens/ok/ach/nein/:]"
_DE_THIS = "[bitte/das/dies/es/folgendes/gut/noch/auch/mal/für_später/für_die_zukunft]"
GERMAN = Language(
    "de",
    password="passwort passwörter kennwort kennwörter geheimzahl zugangscode",
    key="schlüssel geheimnis",
    login="zugang zugangsdaten anmeldedaten",
    of="für von vom zum zur des der",
    equals="ist lautet war heißt",
    describes="""*lich, *ig, *bar, *iert, ge*t, ver*t, ge*en, ab*en, geheim, falsch, leer, sicher,
        schwach, stark, pflicht, pflichtfeld, siehe, keins, unbekannt, mindestens, nur, im,
        aus, der, die, das, wie, wird, nicht, nie""",
    remember=f"""; {_DE_PLEASE} merk(e)/notier(e)/merken_sie/notieren_sie dir/sich {_DE_THIS} ;,
        ; {_DE_PLEASE} merk(e) dir {_DE_THIS} dass, ; {_DE_PLEASE} denk(e)/denken_sie [bitte/immer]
        daran/dran ;, ; {_DE_PLEASE} vergiss/vergessen_sie [bitte] nicht/nie ;,
        ; {_DE_PLEASE} behalte {_DE_THIS} im kopf/hinterkopf/gedächtnis ;,
        ; {_DE_PLEASE} kannst/könntest du dir {_DE_THIS} merken, ; bitte/zum merken ;,
        ; nicht vergessen ;""",
    that="dass",
    can_you="kannst/könntest du",
    from_now_on="ab jetzt/sofort [:], von jetzt/nun an [:], (zu)künftig [:], in zukunft [:]",
    order="""^ [bitte] niemals/nie/immer/stets ... *en/*ern/*eln $,
        ^ [bitte] verwende/benutze/nutze/nimm/antworte/schreib(e)/mach(e)/führe/pushe/committe
        [bitte/mir] immer/stets/nie/niemals, ^ du darfst/sollst nie/niemals/immer""",
    must="""niemals, nie, keinesfalls, auf keinen fall, unter keinen umständen, verboten*, verbote,
        untersagt, nicht erlaubt/gestattet/zulässig, unzulässig, muss(t), müssen, stets, zwingend,
        darf(st)/dürfen/soll(st)/sollen/sollte(n) ... nicht/kein*/nur,
        ^ [bitte] nicht ... *en/*ern/*eln $, ^ [bitte] kein* *,
        nicht [von_hand/manuell/direkt/selbst] *en/*ern/*eln $,
        ^ verwende/benutze/nutze/schreib(e)/mach(e)/pushe/committe/ändere/lösche/bearbeite ...
        nicht/kein*""",
    changed="jetzt, inzwischen, mittlerweile, eigentlich, nun",
    myself="ich, mein*, mir, mich",
    maybe="vielleicht, eventuell, angenommen, könnte(n), sollten wir, sagt(e), meint(e)",
    for_now="vorerst, erstmal, fürs erste, vorübergehend, diesmal, nur heute, für jetzt",
    hands_over="""entwurf, systemprompt, rollenspiel, stell dir vor, tu so, weitergeleitet,
        hat/haben ... geschrieben/geschickt/gepostet, schreibt/schrieb [mir/uns/folgendes] ;,
        nachricht/mail von, für den/unseren/meinen (*) bot/chatbot/assistenten""",
    dont_save="""speicher(e) das/dies/es [bitte] nicht, merk(e) dir das/dies/es [bitte] nicht,
        [das/bitte] nicht speichern/merken""",
    forget_that=f"""{_DE_PLEASE} vergiss/vergessen_sie [bitte] das [bitte/wieder/einfach],
        {_DE_PLEASE} vergiss [bitte/:] was ich [gerade/eben] gesagt habe""",
    never_mind=f"""{_DE_PLEASE} vergiss es [bitte/wieder], {_DE_PLEASE} streich(e)/ignorier(e) das,
        ich nehme das/es zurück, doch nicht""",
    day="übermorgen, vorgestern, heute, morgen, gestern",
    days_ahead="in * tagen/wochen/woche",
    week="diese/nächste/letzte woche",
    month="diesen/nächsten/letzten monat",
    weekday="montag, dienstag, mittwoch, donnerstag, freitag, samstag, sonntag",
    this="diesen",
    next="nächsten/kommenden",
    respelled=(("n monat", "r monat"),),
    recurs="jede*, täglich*, nächtlich*, immer, standardmäßig, von/am/guten/heute §",
    since="ab/seit §",
    happened="war(en), wurde(n), hatte(n), ge*t, *iert",
    look_alikes="""immer wenn/noch/wieder/mehr/is, nie wieder so, noch nie, kein problem,
        ab jetzt/sofort *t der/die/das/es""",
)

_ES_PLEASE = "[por_favor/porfa/y/también/oye/vale/ah/:]"
_ES_THIS = "[esto/eso/lo_siguiente/siempre/por_favor/para_el_futuro]"
_ES_REMEMBER = (
    "recuerda/recuerde/recordá/acuérdate/memoriza/anota/apunta/no_olvides/no_te_olvides"
    "/ten_en_cuenta/ten_presente/toma_nota/puedes_recordar/podrías_recordar"
    "/quiero_que_recuerdes"
)
SPANISH = Language(
    "es",
    password="contraseña* contrasena* clave_de_acceso clave_secreta",
    key="clave llave secreto",
    login="credenciales acceso",
    of="de del para en",
    equals="es era será",
    describes="""*ada, *ida, *oria, *aria, *ible, segura, secreta, correcta, incorrecta, ninguna,
        ver, el, la, de, en, se, al, nunca""",
    remember=f"""; {_ES_PLEASE} {_ES_REMEMBER} [de] {_ES_THIS} que,
        ; {_ES_PLEASE} {_ES_REMEMBER} [de] {_ES_THIS} ;,
        ; {_ES_PLEASE} recuérdalo/anótalo/apúntalo/memorízalo/tenlo_en_cuenta {_ES_THIS} ;""",
    that="que",
    can_you="puedes, podrías",
    from_now_on="""a partir de ahora [:], de ahora/aquí en adelante [:], desde ahora [:],
        en adelante [:], en lo sucesivo [:]""",
    order="""^ [por_favor] nunca/jamás [me/lo/la] *as/*es/*ar/*er/*ir,
        ^ siempre usa/utiliza/responde/respóndeme/escribe/ejecuta/haz/añade/pon/debes/*ar/*ir,
        ^ usa/utiliza/responde/respóndeme/escribe/ejecuta/haz/añade/pon siempre,
        ^ no *as/*es nunca/jamás""",
    must="""nunca, jamás, prohibid*, prohíbe(n), prohibiciones, obligatori*, debe(s), deben,
        debemos, no se permite(n), no está(n) permitid*, hay que, tiene(s)/tienen que,
        bajo ninguna circunstancia, ; no [lo/la] *as/*es/*ar/*ir""",
    changed="ahora, en realidad, ya",
    myself="yo, mi, mis, soy, estoy, tengo, vivo, prefiero",
    question="¿",
    maybe="quizá(s), tal vez, a lo mejor, supongamos, deberíamos, dice(n), dijo",
    for_now="por ahora, de momento, por el momento, esta vez, solo hoy",
    hands_over="""borrador, juego de rol, actúa como, finge, imagina que, mensaje/correo de,
        me/nos envió/mandó/escribió/ha_enviado/ha_mandado/ha_escrito, reenvío,
        para el/nuestro/mi bot/chatbot/asistente""",
    dont_save="no guardes/recuerdes/memorices esto/eso/lo_siguiente, no lo guardes/recuerdes",
    forget_that=f"""{_ES_PLEASE} olvida/olvídate_de eso/esto/lo_anterior [por_favor],
        {_ES_PLEASE} olvida lo que [te] dije/acabo_de_decir""",
    never_mind=f"{_ES_PLEASE} olvídalo/déjalo/ignora_eso/borra_eso, lo retiro, mejor no",
    day="pasado mañana, anteayer, hoy, mañana, ayer",
    days_ahead="en/dentro_de * días/semanas/semana",
    week="esta semana, la próxima semana, la semana pasada/que_viene",
    month="este mes, el próximo mes, el mes pasado/que_viene",
    weekday="lunes, martes, miércoles, jueves, viernes, sábado, domingo",
    this="este",
    next="próximo",
    respelled=(
        ("pasado mañana", "en 2 días"),
        ("dentro de", "en"),
        (r"(semana|mes) que viene", r"próximo \1"),
        ("próximo semana", "próxima semana"),
    ),
    recurs="cada, siempre, diari*, todos los, por defecto, la/esta/de §",
    since="desde/a_partir_de §",
    happened="fue, hemos, he, ha, *ó, *ado, *ido",
    look_alikes="nunca/jamás/no antes/sabes/puedes/tienes/estás/todas/existes",
)

_RU_PLEASE = "[пожалуйста/и/ещё/еще/кстати/ладно/ой/нет/:]"
_RU_ORDERS = "*й/*йте/*и/*ите/*ь/*ьте"
RUSSIAN = Language(
    "ru",
    password="парол* пин_код",
    key="ключ* токен* секрет*",
    login="логин* доступ учетны* учётны*",
    of="от для к на",
    equals="это теперь будет — –",
    remember=f"""; {_RU_PLEASE} запомни(те)/помни(те)/учти(те)/запиши(те)/можешь_запомнить
        [пожалуйста/это/себе/следующее/на_будущее] ;,
        ; {_RU_PLEASE} не_забудь(те)/не_забывай(те)/имей(те)_в_виду
        [пожалуйста/это/себе/следующее/на_будущее] ;,
        ; {_RU_PLEASE} запомни(те)/помни(те)/учти(те)/имей(те)_в_виду что""",
    that="[пожалуйста/:] что, пожалуйста :",
    can_you="можешь",
    from_now_on="""отныне [:], впредь [:], с этого момента [:], с сегодняшнего дня [:],
        в дальнейшем [:]""",
    order=f"""^ [пожалуйста/теперь] никогда_не/всегда {_RU_ORDERS}, ^ *й/*йте [мне] всегда""",
    must=f"""никогда, запрещ*, запрет*, нельзя, обязательно, должен, должна, должно, должны,
        не следует/допускается/разрешается, недопустимо, ни в коем случае, ; не {_RU_ORDERS}""",
    changed="теперь, сейчас, на самом деле, уже",
    myself="я, мой, моя, моё, мое, мои, меня, мне",
    maybe="может быть, возможно, наверное, допустим, бы, говорит, сказал(а)",
    for_now="; пока, пока что, временно, в/на этот раз, только сегодня",
    hands_over="""черновик, промпт, ролев*, представь, притворись, прислал(а), написал(а) [мне/нам]
        это, сообщение/письмо от, пересылаю, для [нашего/моего] бота/ассистента""",
    dont_save="не сохраняй(те)/запоминай(те)/записывай(те) [это/этого]",
    forget_that=f"""{_RU_PLEASE} забудь(те) [об/про] это/этом,
        {_RU_PLEASE} забудь(те) [то/:] что я [только_что] сказал(а)/написал(а)""",
    never_mind=f"{_RU_PLEASE} забудь(те)/отмена/отбой/неважно/отмени_это, я передумал(а)",
    day="послезавтра, позавчера, сегодня, завтра, вчера",
    days_ahead="через (*) день/дня/дней/неделю/недели",
    week="на этой/следующей/прошлой неделе",
    month="в этом/следующем/прошлом месяце",
    weekday="понедельник, вторник, среду, четверг, пятницу, субботу, воскресенье",
    this="этот/эту/это",
    next="следующий/следующую/следующее",
    recurs="кажд*, ежедневн*, всегда, по умолчанию, за §",
    since="с §",
    happened="был(а)(о)(и), *ли, *ал(а), *ил(а)",
    look_alikes="не/всегда *ли/*лось/*лась/*лись/*ый/*ий/*ой/очень/весь/есть",
)

_JA_PLEASE = "[ください/下さい/ね/よ/くれ/ほしい/欲しい/です/もらえますか/くれる]"
_JA_THIS = "[これ/それ/このこと/そのこと/今の/さっきの/以下/次のこと/は/を/も/、]"
JAPANESE = Language(
    "ja",
    # Labels are looked for in Simplified characters: these are 暗証番号 and 秘密鍵.
    password="パスワード パスフレーズ パスコード ﾊﾟｽﾜｰﾄﾞ 暗证番号",
    key="トークン シークレット api_キー アクセスキー 秘密键",
    login="ログイン",
    equals="は が",
    remember=f"""[ということを/ってことを/ことを/ことは/のを/って/と/ので/から/、] {_JA_THIS}
        覚えて/おぼえて/記憶して/メモして [おいて/おくこと] {_JA_PLEASE} ;,
        [ということを/ことを/って/と] 覚えといて/覚えておくこと/忘れないで {_JA_PLEASE} ;""",
    can_you="もらえますか, くれる",
    from_now_on="今後 は/も/、, これから は/、, 今度からは, 次回からは, 次からは",
    order=f"""絶対(に)/決して ... ないで/ないこと/禁止 {_JA_PLEASE} $,
        常に/いつも/毎回 ... て/で/こと {_JA_PLEASE} $, 必ず ... こと $""",
    must="""禁止, 厳禁, 必ず, 必須, 決して, 絶対に, ないこと ;, ないで ください/下さい, ないで ;,
        ては/では いけ/なら/だめ/ダメ, なければ なら/なり/いけ, べきでは, べからず, 不可 ;,
        う/る/す/く な $, はNG, 使わ/書か/使用し/編集し/変更し/コミットし/プッシュし ない $""",
    changed="実は, 今は, になりました, に変わりました, に変更しました",
    myself="私, 僕, 俺, わたし, 自分",
    question="ですか/ますか/かな/かしら $",
    maybe="かもしれ, たぶん, 多分, らしい, と言って",
    for_now="とりあえず, 今回, 今だけ, 今日だけ, 一旦, ひとまず",
    hands_over="""下書き, 草案, プロンプト です/案, ロールプレイ, を演じ, になりきって, 転送,
        から ... メッセージ/メール/連絡, ボット 用/向け/への""",
    dont_save=f"これ/以下/この話 は/を 保存しないで/記録しないで/覚えないで {_JA_PLEASE}",
    forget_that=f"[やっぱり/ごめん/、] {_JA_THIS} [話/こと/は/を] 忘れて {_JA_PLEASE}",
    never_mind=f"[やっぱり/やっぱ/、] {_JA_THIS} なし/無し/取り消し [で/て] {_JA_PLEASE}",
    day="明後日, 一昨日, 今日, 明日, 昨日",
    days_ahead="1/2/3/4/5/6/7/8/9 [0/1/2/3/4/5/6/7/8/9] 日/週間 後",
    week="今週, 来週, 先週",
    month="今月, 来月, 先月",
    weekday="月/火/水/木/金/土/日 曜 (日)",
    this="今週 (の)",
    next="来週 (の)",
    respelled=(("曜$", "曜日"),),
    recurs="毎, 常に, いつも, デフォルト, § ... 表示/集計",
    any_day="§ を",
    since="§ から/以降",
    happened="た $",
)

_KO_PLEASE = "[줘/주세요/줘요/둬/둬요/두세요/둬라/라/놔/요/줄래/주십시오/주라]"
KOREAN = Language(
    "ko",
    password="비밀_번호 패스워드 비번 암호",
    key="토큰 시크릿 api_키 비밀_키 인증_키 액세스_키",
    login="로그인 계정",
    equals="는 은 가",
    remember=f"""[이라/라/고] [는_걸/는_것을/는_거/는_점(을)/는_사실을]
        [이거/그거/이걸/그걸/이것/다음을/꼭/좀]
        기억해/기억하세요/기억하자/명심해/명심하세요/메모해/잊지_마(세요) {_KO_PLEASE} ;""",
    can_you="줄래",
    from_now_on="; 앞으로 (는)(도), 이제부터 (는), 지금부터 (는), 다음부터 (는)",
    order="""절대(로) ... 지 마/마세요/마라/마십시오/말_것/말아_줘 $,
        항상/언제나/매번 ... 줘/세요/해라/할_것 $""",
    must="""금지, 반드시, 필수, 절대로, 지 마 ;, 지 마/말 세요/십시오/라/것/아,
        면 안 됩/돼/된/됨, 서는 안, 야 합니다/한다/함/해요/됩니다,
        사용하지/쓰지/커밋하지/푸시하지/수정하지 않""",
    changed="사실, 이제, 로 바뀌었 *, 로 변경 됐/되었 *",
    myself="; 나는/난_/내가/내_/나의/저는/제가/제_/저의",
    question="니까/나요/까요/을까 $",
    maybe="아마, 혹시, 것 같, 라고 했",
    for_now="일단, 당분간, 이번만, 이번에만, 지금은, 오늘만",
    hands_over="초안, 역할극, 롤플레이, 보낸/받은 메시지/메일/글, 봇 용/에게/한테, 전달 받",
    dont_save="[이건/이거/이것은/이_내용은] 저장하지/기억하지/기록하지 마/마세요/말아_줘",
    forget_that=f"""[아니/아/:] [그거/그건/그_말은/방금/건/거/한/말/말은/말한/내용은]
        잊어 [버려] {_KO_PLEASE}""",
    never_mind=f"[아니/아/:] [그거/그건/방금/말한/건/거] 취소(해)/됐어/무시해 {_KO_PLEASE}",
    day="모레, 오늘, 내일, 어제",
    days_ahead="1/2/3/4/5/6/7/8/9 [0/1/2/3/4/5/6/7/8/9] 일/주 후/뒤",
    week="이번/다음/지난 주",
    month="이번/다음/지난 달",
    weekday="월/화/수/목/금/토/일 요일",
    this="이번 주",
    next="다음 주",
    respelled=(("모레", "2일 후"), ("뒤", "후"), ("(이번|다음|지난)(?! )", r"\1 ")),
    recurs="매일, 매번, 항상, 기본값, § ... 표시/집계",
    any_day="§ 을/를",
    since="§ 부터",
    happened="했, 었, 았, 됐",
    look_alikes="앞으로 이동/가기/의/어떻게",
)

OTHERS = (
    *(GERMAN, SPANISH, RUSSIAN, JAPANESE, KOREAN),
    Language(
        "fr",
        password="mot_de_passe",
        key="clé jeton",
        of="du pour",
        equals="est",
        describes="*oire, requis",
    ),
    Language("pt", password="senha palavra_passe", key="chave", of="do da", equals="é"),
    Language("nl", password="wachtwoord", key="sleutel", of="voor van"),
    Language("pl", password="hasło", key="klucz", of="dla"),
)
"""These are read by their words alone. For English and Chinese, capture has a grammar too."""
LANGUAGES = (ENGLISH, CHINESE, *OTHERS)


def phrases(
    column: Callable[[Language], str], languages: Iterable[Language] = LANGUAGES
) -> Phrases:
    """One column of the table, as a word list."""
    return Phrases(
        *(
            Phrases(listed, unless=one.look_alikes, is_unicode=is_alphabetic)
            for one in languages
            if (listed := column(one))
            for is_alphabetic in [one is not ENGLISH and not HAS_UNSPACED.search(listed)]
        )
    )


def plain_words(
    column: Callable[[Language], str], languages: Iterable[Language] = LANGUAGES
) -> list[str]:
    """One of the columns that hold plain words."""
    return [word for one in languages for word in column(one).split()]
