"""The English and Arabic words that decide what a sentence claims, as folded spellings."""

from gistmill.language.words import fold, has_arabic, terms


def _spellings(words: str) -> frozenset[str]:
    """Arabic writes "and" and "so" onto the next word."""
    return frozenset(
        fold(prefix + word)
        for word in words.split()
        for prefix in (("", "و", "ف") if has_arabic(word) else ("",))
    )


def _meanings(groups: str) -> dict[str, str]:
    """From groups of synonyms between bars, each named by its first."""
    return {
        spelling: group.split()[0]
        for group in groups.split("|")
        for word in group.split()
        for prefix in (("", "ب", "ل", "ال", "بال", "لل") if has_arabic(word) else ("",))
        for spelling in _spellings(prefix + word)
    }


# "One" and "second" are left out: they are more often no numbers at all.
NUMBERS = _meanings(
    """0 zero صفر | 2 two اثنان اثنين اثنتان اثنتين | 3 three third ثلاث ثلاثة ثالث ثالثة
    | 4 four fourth أربع أربعة رابع رابعة | 5 five fifth خمس خمسة خامس خامسة
    | 6 six sixth ست ستة سادس سادسة | 7 seven seventh سبع سبعة سابع سابعة
    | 8 eight eighth ثماني ثمانية ثامن ثامنة | 9 nine ninth تسع تسعة تاسع تاسعة
    | 10 ten tenth عشر عشرة عاشر عاشرة | 11 eleven eleventh | 12 twelve twelfth | 13 thirteen
    | 14 fourteen | 15 fifteen | 16 sixteen | 17 seventeen | 18 eighteen | 19 nineteen
    | 20 twenty عشرون عشرين | 30 thirty ثلاثون ثلاثين | 40 forty أربعون أربعين
    | 50 fifty خمسون خمسين | 60 sixty ستون ستين | 70 seventy سبعون سبعين
    | 80 eighty ثمانون ثمانين | 90 ninety تسعون تسعين"""
)
del NUMBERS["لست"], NUMBERS["ولست"], NUMBERS["فلست"]  # "I am not", rather than "for six"
UNITS = _meanings(
    """% ٪ percent | $ dollar dollars دولار دولارات | € euro euros يورو | £ pound pounds جنيه
    | hundred مئة مائة | thousand ألف آلاف ألفا | million مليون ملايين | trillion تريليون
    | billion bn مليار مليارات | seconds ثانية ثوان | minute minutes min دقيقة دقائق
    | hour hours hr h ساعة ساعات | day days يوم يوما أيام | week weeks أسبوع أسبوعا أسابيع
    | month months شهر شهرا أشهر | year years عام عاما أعوام سنة سنوات | decade decades
    | km kilometre kilometres kilometer kilometers كم كلم كيلومتر كيلومترا كيلومترات
    | metre metres meter meters متر مترا أمتار | cm centimetres centimeters
    | mm millimetres millimeters | μm | nm | mile miles ميل ميلا أميال | foot feet ft
    | inch inches | kg kilogram kilograms كيلوغرام كيلوغراما | g gram grams غرام غراما
    | mg milligrams | μg mcg micrograms | ng | tonne tonnes ton tons طن طنا أطنان
    | litre litres liter liters لتر لترا | ml millilitres milliliters | μl"""
)
DATES = _meanings(
    """january jan يناير | february feb فبراير شباط | march مارس آذار | april أبريل نيسان
    | maymonth مايو أيار | june يونيو حزيران | july يوليو تموز | august aug أغسطس
    | september sept سبتمبر أيلول | october oct أكتوبر | november nov نوفمبر
    | december dec ديسمبر | monday الاثنين | tuesday الثلاثاء | wednesday الأربعاء
    | thursday الخميس | friday الجمعة | saturday السبت | sunday الأحد"""
)

NEGATIONS = _spellings(
    "not no never nor neither none nobody nothing without unlikely unable hardly "
    "لا لم لن ليس ليست ليسوا لست غير دون بدون عدم بعدم لعدم بلا ألا"
)
DENIALS = _spellings("deny denies denied denying false falsely wrongly myth نفى نفت ينفي تنفي")
# A negation may be reworded as one of these, and these as a negation.
REFUSALS = DENIALS | _spellings(
    "fail fails failed failing refuse refuses refused refusing lack lacks lacked little few doubt "
    "doubts رفض رفضت فشل"
)
HEDGES = _spellings(
    "may might could possibly possible probably perhaps potentially apparently likely hopefully "
    "ideally suggest suggests suggested suggesting hypothesize hypothesized speculate "
    "ربما يحتمل محتمل المحتمل يرجح المرجح"
)
ALLEGATIONS = _spellings(
    "allege alleges alleged allegedly allegation allegations alleging reportedly supposedly "
    "purportedly accuse accuses accused accusing suspected claimed rumoured rumored "
    "زعم زعمت يزعم تزعم مزعوم المزعوم المزعومة ادعى ادعت يدعي يشتبه"
)
EXCEPTIONS = _spellings("if unless except إذا إلا")
CONDITIONS = EXCEPTIONS | _spellings("whether لو")
REPORTING = _spellings(
    "say says said saying tell tells told report reports reported according claim claims believe "
    "believes believed thought expected expect expects charged "
    "قال قالت يقول تقول بحسب حسب وفقا أعلن أعلنت أكد أكدت ذكر ذكرت أفاد أفادت صرح صرحت أوضح أوضحت"
)
CLAUSE_OPENERS = _spellings(
    "and but while whereas although though because which who where when after before as since "
    "لكن لكنه بينما فيما حيث مما إذ لأن"
)
PHRASE_OPENERS = CLAUSE_OPENERS | _spellings(
    "in on at during through throughout across by with within from via using including despite "
    "under following for based given here to into that so such في خلال عبر"
)
# What follows these and "that" is the writer's own claim.
FINDINGS = frozenset(
    terms(
        "show shown find found demonstrate reveal report confirm discover conclude observe indicate"
    )
)
COMPLEMENTS = _spellings("that whether أن أنه أنها بأن بأنه إن")
# Adding or dropping one of these changes nothing that can be true or false.
FILLERS = _spellings("a an the that also both here s has have had its their his her")
CONNECTIVES = _spellings("and but yet so thus hence therefore instead")
# The stemmer joins the regular ones.
VERB_FORMS = {"said": "say", "told": "tell", "made": "make", "came": "come", "took": "take"}
# One of a group in another's place turns the claim around.
OPPOSITES = [
    _spellings(group)
    for group in (
        "before after",
        "more less fewer",
        "most least",
        "up down",
        "over under",
        "above below",
        "for against",
        "all some",
        "he she",
        "his him her",
        "first last",
        "قبل بعد",
        "أكثر أقل",
        "مع ضد",
    )
]
