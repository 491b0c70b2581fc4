"""The words that people ask with, by their part of speech. `small_talk.py` decides where each is mere chat."""

from bot.core.language.phrases import Phrases, word_set

DETERMINERS = word_set(
    "a an the any all some this that these those each every its their his her our your other another"
)
PRONOUNS = word_set("""
    i me myself you u ya yall we us it they them he she him there anyone anybody someone somebody everyone everybody
    anything everything something whatever else folks guys people
""")
AUXILIARIES = word_set("""
    am is are was were be been being do does did doing done have has had having can could would will shall should might
    must get gets got gotten getting
""")
QUESTION_WORDS = word_set("what wat wht which when where why how whose whether")
# What follows one of these is the subject of the question, whatever else it could be.
TOPIC_MARKERS = word_set("""
    about abt regarding concerning mention mentions mentioning mentioned containing contains contain matching involving
    involve involves involved related relating titled named called saying says
""")
PREPOSITIONS = word_set("""
    in on at of for from to into onto over under with within during inside around across throughout through by as
    towards toward behind beyond along amongst per like unlike among against via after before until till between upon
""")
CONNECTIVES = word_set(", . and or nor but plus also then so if than either both 's - -- &")
NEGATIONS = word_set("""
    no not never neither without except excepting excluding exclude excludes minus sans besides ignoring skipping
    omitting hiding
""")
# These negate only as an order: `skip bots`, but not `skip tests on windows`.
LEAVING_OUT = word_set("ignore skip hide omit drop remove")
COURTESIES = word_set("""
    please pls plz plse kindly thanks thank thx ty tia cheers hi hey heya hiya hello howdy yo dear sir madam mate buddy
    sorry ok okay oh um umm uh hmm hm btw fyi asap yes yeah yep lol curious wondering wonder appreciate appreciated
    commitcast needful
""")
_ADVERBS = word_set("""
    just only really actually exactly specifically basically quickly briefly simply maybe perhaps possibly probably
    roughly approximately currently recently lately already still yet ever again now here too very much many more most
    mostly mainly usually overall altogether together new newest newly recent latest last first several few lot lots
    anyway somehow anywhere well best later earlier afterwards eventually meanwhile away soon always often
    sometimes once quite rather pretty even almost nearly especially particularly generally directly officially finally
    actively frequently heavily definitely honestly ideally preferably hopefully successfully respectively previously
    indeed however though although because while therefore hence etc less
""")
# They name what every answer is made of.
PLURAL_NOUNS = word_set("""
    commits changes prs mrs cls patches updates changesets checkins check-ins revisions modifications contributions
    edits diffs things landings merges pushes submissions developments happenings ones comits committs commmits
    changements deltas additions alterations improvements pullrequests
""")
SINGULAR_NOUNS = word_set("commit change pr mr cl changeset modification thing")
_MASS_NOUNS = word_set("activity activities news stuff info information details informations codebase")
# What is done to code, or with it, by every commit.
CHANGE_VERBS = word_set("""
    changed changing touch touched touches touching land lands landed landing merged shipped ship went gone going goes
    happen happens happened happening made make makes modified modify modifies modifying edited updated pushed
    committed commited submitted contributed contribute contributes contributing authored wrote written worked works
    working dated evolved introduced opened raised delivered checked-in altered tweaked affect affects affected
    affecting came come
    comes coming arrived occurred received
""")
_ASKING_VERBS = word_set("show shows showing list give tell find knows owns maintains")
ALWAYS_CHAT = (
    DETERMINERS | PRONOUNS | AUXILIARIES | QUESTION_WORDS | TOPIC_MARKERS | PREPOSITIONS | CONNECTIVES | COURTESIES
    | _ADVERBS | PLURAL_NOUNS | SINGULAR_NOUNS | _MASS_NOUNS | CHANGE_VERBS | _ASKING_VERBS
)  # fmt: skip
# A question with none of these is a row of terms, and no sentence.
SIGNS_OF_TALK = (
    PRONOUNS | AUXILIARIES | QUESTION_WORDS | CHANGE_VERBS | PLURAL_NOUNS | COURTESIES
    | word_set("show give tell the CHAT")
)  # fmt: skip

# The rest are also words that commits use, so their place in the sentence decides.
VERBS = word_set("""
    see look looking check fetch pull display print search searching view know want wanted wanna need needs needed like
    love let help grab bring send share provide dump get count explain describe hear read review browse query lookup
    filter enumerate output return mind trying try interested care think remember remind ask talk contact ping go put
    push merge edit update write submit add added introduced include includes included including hit seen saw say take
    keep understand learn figure confirm verify inform miss missed own maintain handles handle reach able use used
    receive post belong belongs exist exists apply applied checked author cooking brewing deal dealing
    takes cares looks brings brought run suggest recommend grep show tell give find tag upgrade migrate move focus
    achieve finish complete catch skim
    inspect examine investigate discuss refer cover concern impact walk present obtain retrieve collect gather generate
    open raise hack tweak alter cook stand matter seem feel guess suppose believe reckon notice spot glance scan
    brief shoot supply offer identify locate
    determine tally produce prepare compile hope wish require
""")
# As in `auth history`, `the auth backend`, `hey bot`, and `the total number`.
HISTORY_NOUNS = word_set("work history log logs changelog update patch diff progress development contribution movement")
PLACE_NOUNS = word_set("""
    code source sources area areas file files folder folders directory directories dir path paths tree component
    components module backend subsystem side part parts target stack front land space world driver package
""")
SETTING_NOUNS = word_set("bot team one repo repository project")
OTHER_NOUNS = word_set("""
    number count total amount sum results entries items revision period time timeframe range date month year week day
    content contents breakdown rundown listing table form format link links sha shas hash hashes pace velocity volume
    author deal story scoop situation timeline overview picture look query chance idea question way kind sort type
    status state report action word words keyword term phrase text string
    message messages title titles description subject line git support end
""")
NOUNS = HISTORY_NOUNS | PLACE_NOUNS | SETTING_NOUNS | OTHER_NOUNS
MODIFIERS = word_set("""
    quick full complete entire whole possible available relevant specific single good great nice interesting fresh
    current own real actual little short brief detailed exact different various related busy active often far up out
    quiet slow big small cool exciting worth notable noteworthy important useful handy recent-ish pending merged-in
    down back off upstream past previous top
""")
INFLECTED_VERBS = frozenset(
    form for verb in VERBS for stem in (verb.removesuffix("e"), verb + verb[-1]) for form in (stem + "ed", stem + "ing")
) | word_set("shown given told sent seen hit put")
# These are chat even alone, but for the start of a name that the history knows: `commit graph`, `first class`.
OPENING_A_PHRASE = word_set("commit change first last new show list find get all")
COULD_BE_CHAT = INFLECTED_VERBS | ALWAYS_CHAT | NEGATIONS | VERBS | NOUNS | MODIFIERS

# Words that together mean something else than each does alone.
IDIOMS = Phrases({
    "CHAT": """
        pull|merge request|requests; so far; thus far; up to date|now|speed; until|till now; all time; to date;
        if any; at all; by any chance; by the way; as well; good morning|afternoon|evening|day; thank you; in advance;
        a lot; a bit; these days; right now; at the moment; of late; as of late|now; nothing but; no matter;
        do|can|could not know|remember|recall|find|see; not sure; no idea; if you do not mind; may i|we; excuse me;
        newest|latest first; most recent first; sorted|ordered|sort|order by date|time; in total; check|checked in|ins;
        take|have a look|peek; since forever; since the beginning of time; from the beginning|start; commit log|history;
        git log; kind|sort of; going on; what is up; real quick; as? part of; or so; change log|logs; work items;
        and so on; no|not more than;
        how about; for me; at least; any idea|ideas|thoughts|clue|clues|pointers; looking for|at|into; look|looking up;
        end|ends|ended|wound up; on the topic|subject of
    """,
    "NOT": """
        other than; apart|aside from; leave|leaving|filter|filtering out; outside of; rather than; instead of;
        everything|anything|all|anyone|everyone|anybody|everybody but; with the exception of; not counting|including;
        get rid of; no need for|of; missing|absent from; unrelated to; nothing from|by|about|in
    """,
})  # fmt: skip
