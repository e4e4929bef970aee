"""The signs of a lasting statement in English."""

from claude_mem.capture.rules.signs import Signs, any_of

_OPENING = (
    r"(?:^|(?<=[,;:] )|(?<= - )|(?<=— )|(?<=\band )|(?<=\balso )|(?<=\bso )|(?<=\bbut )|(?<=\bok )"
    r"|(?<=\boh ))"
)
_PLEASE = (
    r"(?:(?:please|pls|just|also|and|then|now|btw|(?:can|could|would|will) you|i (?:want|need"
    r"|'d like) you to) ){0,5}"
)
_LATER = (
    r"(?:for (?:the )?(?:future(?: reference| sessions?| chats?| conversations?| work)?|later"
    r"(?: on| sessions?)?|next (?:time|session|week)|good|tomorrow)|going forward|from now on"
    r"|permanently|long[- ]term|somewhere|(?:in|to) (?:your |long[- ]term )?(?:memory|notes)"
    r"|on file|across (?:sessions|projects)|globally|(?:for|in|across) (?:all|any|every|this|the"
    r"|our)(?: of)?(?: my| whole)? (?:projects?|repos?|team|sessions?)|about (?:me|this \w+)"
    r"|everywhere|privately|(?:just |only )?for (?:me|myself)(?: only| alone)?|between us"
    r"|(?:and |but )?not for (?:the|my|our) (?:team|repo|project))"
)
_THIS = r"(?:this|that|these|it|the following)(?: one| rules?| things?| facts?)?"
_ENDS = r"\s?(?:[:,;—–]|\s-|[.!]?$|that\b)"
_FOR_A_SETTING = r" (?:only )?(?:for|on|in|during) [^:,]{1,40}:"
_HERE = (
    r"(?:(?:in|on|for|across|throughout) (?:this|our|the whole|the entire) (?:mono)?(?:repo"
    r"|repository|project|code ?base|team|org|company|shop|stack|setup|system)|around here|(?:repo"
    r"|project|team|company)[- ]wide)"
)
_HABIT = (
    r"(?:use|keep|store|write|deploy|run|name|prefix|put|pin|squash|rebase|follow|prefer|require"
    r"|treat|call|version|track|host|ship|release|tag|branch|merge|commit|log|return|throw|wrap"
    r"|format|indent|support|target|manage|generate|mock|test|say|spell|allow|avoid|vendor|bill"
    r"|build|publish|document|review|stick|rely|send|validate|handle|define|order|sort|measure"
    r"|count|round|encrypt|hash|cut|develop|soft[- ]delete|hard[- ]delete|push|force[- ]push|edit"
    r"|touch|expose|import|do|accept|ban|enforce|configure|group|install|lint|separate)"
)
_STATIVE = (
    r"(?:is|are|isn'?t|aren'?t|lives?|goes|go|comes?|runs?|uses?|stays?|starts?|ends?|gets?|needs?"
    r"|has to|have to|must|requires?|means?|owns?|belongs?|expects?|takes?|sits?|holds?|carr(?:y"
    r"|ies)|follows?|likes?|prefers?|wants?|supports?|shares?|ignores?|returns?|closes?|caps?"
    r"|allows?|stores?|keeps?|talks?|reads?|writes?|sends?|expires?|resets?|drops?|strips?|works?"
    r"|only \w+|always \w+|never \w+|do(?:es)?(?:n'?t| not) \w+|can(?:'?t|not) \w+)"
)
_WORK = (
    r"(?:add|fix|write|make|create|update|change|remove|delete|rename|move|run|check|look|see|show"
    r"|open|send|ping|tell|let|start|try|bump|clean|split|refactor|implement|build|test|find|list"
    r"|give|go ahead|have a look|take a look|expose|push|commit|deploy|rerun|redo|revert|undo|swap"
    r"|switch|convert|wire|hook|set up|finish|continue|proceed|carry on|explain|review|address"
    r"|generate|draft|tidy|get|do|drop)"
)

ENGLISH = Signs(
    asks=any_of(
        rf"{_OPENING}{_PLEASE}(?:always )?(?:re(?:mm?[ea])?mm?e?be?r|memori[sz]e|(?:keep"
        r"|bear) in mind|"
        rf"(?:don'?t|do not|never) forget)"
        rf"(?: {_THIS}(?= {_LATER}|{_FOR_A_SETTING}|\s?[:,—–.!-]|$))?"
        rf"(?:,? {_LATER})*+(?:{_ENDS}|(?={_FOR_A_SETTING}| not to| what not)| to(?= always"
        r"| never| avoid| stop \w+ing"
        r"| .*\b(?:always|whenever|every|each time"
        r"|any time|before (?:you )?\w+ing|from now on|going forward|in (?:the )?future)\b)|(?= "
        r"(?!to\b|me\b|when\b|what\b|how\b|why\b|where\b|whether\b|which\b|if\b|about\b|earlier\b"
        r"|yesterday\b|(?:the|my|your|their) \w+(?: \w+)?$)[\w'./-]+ [\w'./-]+ \w))",
        rf"{_OPENING}{_PLEASE}(?:save|store|note|record|log|jot|write|put|keep|add|commit|file|pin"
        rf"|stash|lock|bear) {_THIS} (?:down|away|in mind|{_LATER})(?:,? {_LATER})*{_ENDS}",
        rf"{_OPENING}{_PLEASE}(?:save|note|record|pin|store) this\s?:",
        rf"{_OPENING}{_PLEASE}(?:add|save|write|put|commit) (?:to|in|into) (?:yo)?ur (?:[\w-]+ )?"
        rf"(?:memory|notes){_ENDS}",
        rf"{_OPENING}{_PLEASE}(?:(?:make|take|leave|add) (?:a |yourself a )?(?:mental )?(?:note"
        rf"|memory)(?: of {_THIS})?|note down|jot down|note to self|(?:a |one |quick )?(?:note"
        rf"|reminder|memo|one|something) {_LATER}|(?:add|save|commit) to memory|for "
        r"(?:future reference|the record|your (?:notes|memory)|next time|the future|(?:future"
        r"|later) (?:sessions?|chats?|conversations?))|so (?:that )?you (?:know|remember) "
        r"(?:for )?(?:next time|in (?:the )?future)|(?:\w+ ){1,3}to (?:remember|keep in mind)"
        r"|worth (?:remembering|noting down)|(?:new|standing|permanent|house|ground|hard|general) "
        rf"(?:rule|order|instruction)s?|make it stick)(?: {_LATER})*(?:{_ENDS}|(?<=reference)|"
        r"(?<=record))",
        rf"^(?:\w+ )?(?:rules?|conventions?) (?:{_HERE}|{_LATER})\s?:",
        rf"{_OPENING}{_PLEASE}(?:make|keep|take|add|save) (?:a|this) (?:\w+ )?note{_ENDS}",
        r"^so (?:that )?i (?:don'?t|do not|never) (?:have|need) to (?:keep )?(?:repeat|say|tell"
        r"|explain)[\w ]{0,25}[,:]",
        r"^(?:\w+ ){0,2}(?:note|memo|reminder|rule|something|one|thing)s? (?:to|for) [\w' ]{0,25}"
        r"\b(?:future|later|next|yourself|memory|notes|keep|hang on|hold on)\b[\w' ]{0,25}[,:]",
        r"^(?:\w+ ){0,2}(?:standing|permanent|house|ground) (?:rule|order|request)s?\b[^:]{0,30}:",
    ),
    from_now_on=any_of(
        r",? ?\b(?:f(?:ro|or)m (?:now|today|this point) on(?:wards?)?|from here on(?: out"
        r"| in(?! the))?(?! in)|(?:going"
        r"|moving) forwards?|henceforth|make it a (?:habit|rule) to|in (?:the )?future(?= ?,| "
        r"(?!we (?:might|may|could|will|'ll)|it|this|that|there)\w|[.!]?$)|starting (?:now|today)"
        r"|as a general rule|next time and (?:every|all)[\w ]{0,15}(?=,)|as of (?:now|today)"
        r"|in (?:all )?future (?:sessions|conversations))\b[,:]? ?"
    ),
    orders=any_of(
        r"^(?:please |pls |you (?:should|must|need to) |i want you to |make sure (?:to|you) )?"
        r"(?:alw[ay]{2}s|never(?: ever)?|(?:do not|don'?t) ever) (?!mind|again|been|was|had|have i"
        r"|seen"
        r"|heard|knew|thought|did|got|gonna|going|the\b|an?\b|so\b|too\b|good\b|nice\b|fun\b"
        r"|happy\b|great\b|say never|\w+(?:[^s]s|ed|ing)\b)[a-z]",
        r"^(?:whenever|every time|each time|any ?time) (?:you|we|i (?:ask|say|paste|give))\b"
        r"(?!.*\b(?:it|i get) (?:\w+s|get)\b)",
        r"\b(?:must|should|has to|have to) (?:always|never)\b|\bmust not ever\b",
        rf"^{_HERE},? (?:please )?(?:always|never|only|don'?t|do not|use|prefer|avoid)\b",
        rf"^(?:please )?(?:use|prefer|avoid|don'?t|do not|no|only)\b.*\b(?:{_HERE}|in (?:any|all"
        r"|every)(?: of)?(?: my)? (?:repo|project)s?)\b",
        r"^(?:by default|if (?:you'?re|you are|you) ever)\b.*\b(?:me|i)\b|\bnot just this (?:time"
        r"|once)",
        r"^i(?:'?d like| want) you to .*\b(?:always|never|every time|(?:all|any of) my \w+)\b",
        r"\bi (?:never|always) want\b|\b(?:goes for|applies to|holds for) (?:any|all|every)",
        r"\b(?:so|and) (?:please )?(?:never|always) (?:use|give|show|rely|ask|write|put|run)\b",
        r"^(?:before|after|when) .*\b(?:always|never) (?!\w+(?:[^s]s|ed)\b)",
        r"^(?:(?:only )?(?:on|in|for|during|outside(?: of)?|except (?:for|in|on)) (?:the )?[\w./-]+"
        r"(?: (?!(?:we|i|they|you)\b)[\w./-]+(?<!s))?|(?:if|unless) .{3,60}(?<! we)(?<! i)"
        rf"(?<! they)|then) (?:always|never) "
        rf"(?:{_HABIT}|{_WORK}|restart|truncate|enable|disable)\b",
    ),
    decides=any_of(
        r"(?:^|\b(?:we|i|team|everyone)(?:'ve| have| has| all| finally| just)* )(?:decided"
        r"|settled on|agreed (?:on|to|that)|standardi[sz]ed on|opted (?:for|to)|committed to"
        r"|ruled out|landed on)\b",
        r"\b(?:we|the team)(?:'ve| have| has)? (?:agreed|chose|chosen|picked|went with|adopted|"
        r"(?:switched|moved|migrated) (?:\w+ ){0,3}(?:to|from|off)\b|dropped|ditched|retired"
        r"|no longer|stopped (?:using|supporting))",
        r"\b(?:we(?:'?re| are| will|'ll)|team is) (?:officially |definitely )?(?:going with"
        r"|go with|sticking (?:with|to)|stick with|staying|keeping(?! (?:it|this|that))"
        r"|standardi[sz]ing|dropping|switching (?:\w+ )?to|moving (?:\w+ )?to|not (?:doing"
        r"|adopting|supporting))",
        r"\blet'?s (?:standardi[sz]e|settle) on\b|\b(?:final (?:call|decision|answer)|^decision"
        r"(?: made| is)?|verdict(?: from [\w ]{1,20})?|it'?s (?:decided|settled|official))"
        r"(?: on [\w -]{1,30})?\s?(?:[:,]|$|is\b)|\bthe decision (?:is|was)\b",
        r"\b(?:that'?s|it'?s|is) (?:final|locked in|settled|decided)\b|\bfor good\b(?! \w)|\bwon "
        r"(?:out|over)\b",
        r"\block (?:it|this|that) in\b|\bmade up (?:my|our) minds?\b|\bthat'?s that\b"
        r"|\bnot (?:revisit"
        r"|reopen|going back)|\b(?:we'?re|we are) committing to\b|\bwe (?:won'?t|will not) (?:be )?"
        r"(?:support|us|adopt)|\b(?:has|have|both|all) (?:settled on|agreed|approved)\b"
        r"|\b(?:team|committee|board|group|leads?) (?:picked|approved|voted|signed off)\b"
        r"|^(?:the )?(?:decision|outcome|verdict|conclusion) (?:of|from) [\w' ]{1,30}(?:is\b|$)",
        r"\boff the table\b|\bdone debating\b|\bend of (?:it|discussion|story)\b|\b(?:talked"
        r"|hashed) (?:it|this) (?:over|through|out)\b",
    ),
    customs=any_of(
        r"\bwe (?:always|never|only(?: ever)?|usually|generally|normally|typically) (?!(?:need"
        r"|want|have|get|got|had|did|see|saw|care|know|said|seem|end|forget|hit|\w+ed)\b)[a-z]",
        rf"^(?:here |as a rule |{_HERE} )?we (?:(?:do not|don'?t) )?{_HABIT}\b(?! (?:it|this|that"
        r"|these|those|them|not|one)\b)",
        r"^(?:none of our|nobody (?:here|on (?:this|our|the))) |\b(?:is|are) (?:banned|forbidden"
        r"|off[- ]limits|not allowed|mandatory)\b",
        r"^(?:all (?:of )?|every |each )?our (?!goal|plan|task|job|aim|next|problem|issue|current)"
        rf"(?:[\w./'-]+ ){{1,4}}{_STATIVE}\b",
        r"^(?:our|the) team (?!is\b|was\b|has\b)[\w-]+s\b",
        r"^(?:all|every|each|any|anything|everything|nothing|no) (?!other )(?:[\w./'-]+ ){1,5}"
        r"(?:must|ha(?:s|ve) to|needs?|requires?|go(?:es)? (?:through|in|into|under|via)|gets?"
        r"|lives?|carr(?:y|ies)|may)\b(?! to be \w+ed$)",
        rf"^(?=.*\b{_HERE})(?=.*\b(?:{_STATIVE}|always|never|only)\b)",
        r"^this (?:repo|project|codebase) (?:is (?:on |all |pure )?(?!a mess|so|too|getting|not)"
        r"|uses|runs|targets|requires|follows)",
        r"\b(?:house style|(?:our|the|team) (?:\w+ )?(?:convention|policy|rule|standard|style"
        r"|practice)(?: here)?)\s?(?:is\b|:)",
        r"\b(?:that'?s|it'?s|this is) (?:just )?(?:how we (?:do|roll|work)|our pattern|(?:a |an "
        r"|our |the )?(?:\w+ )?(?:rule|policy|convention|requirement|standard)\b|non-negotiable)"
        r"|\bas a rule\b|\bby convention\b|\bno exceptions\b",
        r"^(?!i\b|it\b|you\b|this\b|that\b|they\b|he\b|she\b)(?:[\w./'-]+ ){1,5}(?:here|for us) "
        r"(?:are|is|go|goes|get|gets|use|need|must|live|follow)\b",
        r"^(?!it\b|this\b|that\b)(?:[\w./'-]+ ){1,5}(?:always|only ever) (?:go(?:es)? (?:through"
        r"|in|under)|lives?|comes? from|runs? (?:in|through))",
        r"^(?!it\b|this\b|that\b)(?:[\w./'-]+ ){1,5}(?:is|are) (?:always|never) (?!(?:called"
        r"|reached|shown|displayed|fired|triggered|sent|updated|closed|saved|set|used|loaded"
        r"|rendered|returned|executed|cleared|selected|disabled|awaited)\b)\w+(?:ed|ten|ilt|ept)\b",
        r"\b(?:on|in|across|for) (?:all (?:of )?our|our (?:whole|entire))\b|\bacross the (?:whole"
        r"|entire|board)\b",
        r"^(?!(?:it|this|that|these|those|they|you|i|we|users|tests|the)\b)"
        r"(?:[\w./'-]+ ){0,2}\w+s (?:must|ha(?:s|ve) to|should always) (?!have been)",
        r"\bon (?:this|our) team$|\bhow (?:it works here|it'?s (?:always been|done here)"
        r"|we \w+ (?:it"
        r"|things))\b|\bthe way it works here\b|\bthat'?s our \w+$|^over here\b",
        r"\bno \w+(?: \w+)? anywhere\b|\bsince day one\b",
    ),
    tastes=any_of(
        r"\bi (?:(?:really|much|strongly|generally|usually|always|personally|just) )*(?:prefer"
        r"|hate|dislike|can'?t stand) (?!(?:this|that|it|these|those|the (?:first|second|last"
        r"|other|old|new|former|latter)|option|you|how|my|when it|mondays?)\b)\w",
        r"\bi (?:tend to|(?:always|generally|usually|personally) (?:like|want|use|write|work)"
        r"|never (?:use"
        r"|write)|like (?:my|to (?:see|have|keep|review|read)|\w+ing))\b",
        r"\bmy (?:\w+ )?(?:preference|habit|rule) is\b|\bi'?m (?:not )?an? [\w -]{2,25} (?:person"
        r"|fan)\b|\bin general,? i\b",
        r"^i (?:use|work (?:on|in|with)|develop on|run) .*\b(?:everywhere|all my|for everything"
        r"|exclusively|daily)\b",
        r"^my (?:shell|editor|os|ide|terminal|time ?zone|machine|laptop|name|native language) is "
        r"(?!\w+ing|slow|broken|dead|down|in\b)",
        r"^(?:stop|quit) (?:using|adding|putting|writing|editing|apologi[sz]ing|suggesting|ending"
        r"|starting|saying|asking|giving) (?!(?:it|that|this|them|the|those|these)\b)",
    ),
    warns=any_of(
        r"^(?:heads[ -]up|fyi|psa|gotcha|be aware|beware|careful|watch out|note that"
        r"|just so you know|so you know|good to know|for context|btw|by the way|fwiw|reminder"
        r"|turns out|incidentally|fun(?:ny)? (?:fact|thing)|that(?:'?s| is) (?:expected|normal"
        r"|intentional))\b",
        r"\b(?:btw|by the way|fyi|by design|on purpose|long story|for (?:historical"
        r"|legacy) reasons|known (?:quirk|gotcha)|easy to (?:miss|forget)|the hard way)\b",
        r"\b(?:trips?(?: up)?|bites?|catches|gets|confuses) (?:everyone|everybody|people"
        r"|every new)|\bdespite (?:the|its|being) (?:name|called)",
        r"\b(?:silently|without warning|just how it is|long[- ]standing|that'?s normal"
        r"|always will be"
        r"|every(?:one|body) (?:trips|forgets))\b",
        r"\b\w+ team (?:owns|maintains|manages)\b|\b(?:is|are) (?:owned|maintained|managed) by\b"
        r"|\bhas always been\b|\bsource of truth\b",
        r"\b(?:is|are) (?:auto-?)?generated\b|\bonly works? (?:on|over|from|with|in|inside"
        r"|behind)\b|\blooks? (?:dead|unused) but\b",
    ),
    corrects=any_of(
        r"^(?:ugh |actually |um+ |lol )?(?:no+|nope|nah|wrong|incorrect|actually|not quite"
        r"|again)\b(?! (?:need|worries|problem|idea|wait))",
        r"\bi (?:already |keep )?(?:told|telling) you\b|\bhow many times\b|\b(?:second|third|last"
        r"|\w+th) time i\b|\byou (?:misread|assumed)\b|\byou keep \w+ing\b|\bgot it backwards\b"
        r"|\bagain\b",
    ),
    contrasts=any_of(
        r"^not (?!\w+ing)|\b(?:rather than|instead of|for us|our|ours|here|always|never|in prod"
        r"|means|owns)\b"
    ),
    is_ours=any_of(
        rf"{_HERE}|\b(?:in|on|at|for|across) our \w+|\bfor us\b|\bof ours\b|^our (?!goal|plan"
        r"|task)",
        r"\b(?:do(?:es)?n'?t|never|always|only ever) (?!work|have|exist|need|make|seem|apply|help"
        r"|matter|look)\w+ .*\bhere$",
    ),
    states=any_of(
        r"^(?!(?:i|it|its|you|this|that|thats|these|those|they|there|he|she|we|let|lets|what|which"
        r"|both|all|one|now|then|just|and|so|if|when|please)\b)"
        rf"(?:[\w./'\"`()=-]+ ){{1,6}}{_STATIVE} (?!(?:\w+ing|still|now|broken|wrong|fine|good|ok"
        r"|okay|down|done|red|green|gone|missing|there|too|so|not (?:\w+ing|right|there"
        r"|needed))\b)\S",
    ),
    asks_a_question=any_of(
        r"\?\W*$|\?\s",
        r"^(?:(?:so|and|but|also|ok|hey|wait|hmm+|btw|quick q(?:uestion)?)[,:]? )*(?:what'?s?|why"
        r"|how(?! many times)|which|who|where'?s?|when (?:do|did|should|is|are)|(?:do|did|have) "
        r"(?:we|you|i|they)|does|is|isn'?t|are|aren'?t|was|were|should|shouldn'?t|shall|would"
        r"(?! you)|(?:can|could|must|will) (?:we|i)|any (?:idea|reason|chance)|remind me|wondering"
        r"|curious)\b",
        r"\b(?:right|correct|isn'?t it|don'?t we|or not|or what)$",
    ),
    doubts=any_of(
        r"\b(?:what if|suppose|supposing|imagine|hypothetical\w*|in theory|maybe|perhaps|someday"
        r"|some day|one day|eventually|might|idk|not sure|unsure|i wonder|wondering|i wish|i guess"
        r"|i think|i suspect we|torn|leaning|tempted|thinking (?:about|of|out)|considering|toying"
        r"|haven'?t decided|not decided|undecided|in an? (?:perfect|ideal) world|could go either"
        r"|probably)\b",
        r"\bif (?:we|i|it) (?:ever|were|was|had|went|\w+ed)\b|\b(?:we|i|it|that|you)(?:'d| would"
        r"| could) (?!like you|rather you)",
        r"\b(?:my|a|some|an) (?:old |ex[- ]|former |previous |last )?(?:boss|manager|friend|buddy"
        r"|roommate|coworker|colleague|professor|teacher|mentor|brother|sister|wife|husband|dad"
        r"|mom|guy|dude|job|company|employer)\b|\bused to\b|\bback (?:when|in the)\b",
        r"\b(?:old|last|previous|other|another|their) (?:job|team|company|place|shop|gig|employer"
        r"|agent)\b|\bcompetitor|\bapparently\b|\b(?:i|we) (?:read|heard|saw)\b|\baccording to\b"
        r"|\b(?:says?|said|claims?|insists?|recommends?|suggests?|argues?|thinks)\b(?<!n't say)"
        r"(?<!nt say)(?<!not say)(?<!never say)(?<!we say)(?<!i say)|\bkeeps? (?:telling|insisting"
        r"|saying|complaining)\b|\b(?:someone|somebody|reddit|twitter|hacker news|hn|blog"
        r"|podcast)\b",
        r"^ha\b|\b(?:seems?|looks like|thinking|starting to think|don'?t think)\b",
        r"\b(?:lunch|dinner|coffee|pizza|weekend plans|haha+|lmao|jk|just kidding)\b",
    ),
    passes=any_of(
        r"\bfor (?:now|the (?:moment|time being|demo|next \w+|rest of)|today|a (?:sec|second"
        r"|minute|moment|bit|while))\b|\b(?:right|just) now\b|\bat the moment\b|\batm\b"
        r"|\btemporar\w+|\btoday\b|\btonight\b|\bthis (?:time|once|morning|afternoon|evening|week"
        r"|sprint|session|conversation|chat|run|pass|round|reply|answer|task)\b|\bjust (?:to see"
        r"|for(?! me\b| myself)|this)\b",
        r"\b(?:until|till?) (?:i\b|we\b|the \w+ (?:ends|lands|is (?:done|over|fixed|back))|it'?s"
        r"|lunch|\d|tomorrow)|\bwhile (?:i|we)(?:'?m|'?re)? (?:\w+ing|debug|test|figure|work)\b"
        r"|\bin a (?:sec|minute|bit)\b|\b(?:an|this|to) experiment|\bquick (?:test|hack)|\b(?:a"
        r"|this) spike\b|\bthrowaway\b|\bcurrently (?:down|broken|\w+ing)|\byesterday\b|\bsince "
        r"(?:this|last)\b",
        r"\b(?:last night|rn|as it stands|one[- ](?:time|off)|after this|(?:these|the) next (?:few"
        r"|couple|\w+ \w+s)|for an? (?:hour|day)|(?:until|till?) \w+day|need (?:this|it) by)\b",
    ),
    points=any_of(
        r"\b(?:this|these|those|that) (?:one|file|function|method|class|component|test|line|page"
        r"|form|button|pr|commit|branch|change|diff|bug|error|case|endpoint|query|script|screen"
        r"|modal|dialog|field|table|loop|block|part|feature|ticket|step|wizard|list"
        r"|particular)s?\b",
        r"\byou just\b|\b(?:we'?re|i'?m|we are|i am) (?:adding|building|making|writing)\b"
        r"|\bthe new \w+|\[(?:image|pasted)|\b(?:above|below)$|\b(?:option|line|step|phase|item"
        r"|finding|number|for|on) #?(?:\d{1,3}|(?-i:[A-D]))\b(?! ?(?:%|\.\d|days|hours|min|sec"
        r"|years))",
        r"\b(?:is|are|keeps?) (?:still |now |always )?(?:\w+ing|broken|down|red|slow|wrong"
        r"|off(?![ -](?:the|limits))"
        r"|empty|null|missing|flaky|a mess)\b(?<!thing)(?<!string)(?<!staging)",
    ),
    requests=any_of(
        r"^(?:(?:and|then|so|now|but|also|just|please|pls|oh|ok|anyway|first|next) )*(?:(?:can"
        rf"|could|would) you|let'?s|{_WORK}\b(?! (?:is|are|files|names|data)\b))",
        r"^(?:and )?then\b|^(?:thanks|thank you|thx|cheers|anyway|about \d|i (?:need|suspect|think"
        r"|want to)|need (?:a|to))\b",
        r"^(?:so )?(?:we|i) (?:need|want) (?:a|an|the|to|it)\b|^(?:can|could) (?:u|the|it|we)\b",
        r"^(?:and )?i suspect\b|^so (?:don'?t|do not) \w+ (?:the|this|that)\b",
    ),
    leads_on=any_of(
        r"^(?:if|when|whenever|before|after|unless|every time|each time|any ?time|for (?:any|all"
        r"|every|new)|in (?:this|our|any|all|every)|on this)\b",
    ),
    refers_back=any_of(
        r"^(?:it|its|it'?s|that|that'?s|this(?! (?:repo|project|codebase|team|app))|they|those"
        r"|these)\b",
        r"^(?:\S+ ){0,3}(?:do|want|use|add|like|touch|say|write|with|on|did) (?:that|this|it|them"
        r"|those|so)\b(?! (?:repo|project|codebase))",
        r"^(?:(?:so|we|i|never|always|do not|don'?t) )+\w+ (?:it|its|them|their)\b",
    ),
    fillers=any_of(
        r"^(?:ok(?:ay)?|so|and|also|oh|ah|hey|well|yeah|yep|yes|yup|alright|ugh|um+|hmm+|lol|btw"
        r"|by the way|fyi|fwiw|psa|heads[ -]up|actually|nope|nah|no+(?=$| we\b| our\b)|wrong$"
        r"|please|pls|anyway|but|plus|one more thing|just so you know|so you know|note that"
        r"|be aware(?: that)?|for context|let'?s(?= standardi| settle)|thanks|great$|cool$|nice$"
        r"|looks good$|makes sense$|(?:final (?:call|decision)|decision(?: made)?|it'?s (?:decided"
        r"|settled)|we(?:'ve)? decided|decided)$)\b[\s,:!.-]*",
        r"\s(?:btw|by the way|fyi|lol|pls|thx|tho)$",
        r"^(?:and )?this goes for .*|^(?:turns out|incidentally)\b,? ?",
        r"^(?:that'?s|it'?s) (?:just )?(?:how we do (?:it|things)|a hard rule|final|policy)$|^"
        r"(?:long story|trips up everyone)$",
    ),
    opens_plainly=any_of(
        r"(?:the|an?|we|our|i|my|you|all|any|every|each|no|nothing|anything|always|never|do|don'?t"
        r"|use|keep|put|run|write|show|ask|prefer|avoid|stop|only|in|on|for|if|as|when|whenever"
        r"|except|unless|outside|during|these"
        r"|before|after|this|there|add|make|answer|reply|explain|give|be|call|tell|[a-z]{2,}(?:ing"
        r"|ed|ize|ise|tions?|ments?))(?=[ '’:])"
    ),
    open_task=any_of(
        r"\b(?:todo|to-do|still (?:pending|needs?|ha(?:ve|s) to|open)|not (?:yet )?done|left to do"
        r"|unfinished)\b"
    ),
    full_stop=".",
)
