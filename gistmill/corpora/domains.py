"""Which kind of text a document is, where no one has said."""

from gistmill.document import Document, Role
from gistmill.language.words import count_words, fold, tokens

PROCEDURAL = "procedural"
_NEWS_WORDS = 2000
_PROCEDURAL_SHARE = 0.25  # of sentences
_OPENING_CHARACTERS = 40
_STEP_WORDS = """
    step add allow apply ask attach avoid bake boil bring check choose clean click close connect
    cook cut drag enter fill find fold heat hold insert install keep leave let loosen make mix open
    place pour preheat press pull push put remove repeat replace rinse select serve set stir take
    tap tighten try turn type unplug use wait wash wipe write
    الخطوة خطوة قم قومي ضع ضعي أضيفي أضف استخدمي اختر اختاري اضغط اضغطي انقر افتح افتحي اغسل اغسلي
    اترك اتركي امزج امزجي اخلط اخلطي تأكد تأكدي احرص احرصي تجنب تجنبي جرب حاولي اكتب اطلب ابحث
    انتظر كرر امسح اقطع قطعي اسكب اسكبي سخن سخني أزل يمكنك عليك استخدم
"""
_STEP_OPENERS = frozenset(fold(_STEP_WORDS).split())
_SEQUENCE_WORDS = frozenset(fold("first then next now finally ثم أولا ثانيا أخيرا").split())
_HOW_TO = ("how to ", "كيفية ", "طريقة ")
_RESEARCH_ROLES = {Role.INTRODUCTION, Role.METHODS, Role.RESULTS, Role.DISCUSSION, Role.CONCLUSION}


def guess_domain(document: Document) -> str:
    """procedural, research, news, or for any other long text general."""
    steps = sum(
        _is_step(document.text[start : start + _OPENING_CHARACTERS])
        for start, _ in document.sentences
    )
    is_how_to = fold(document.title or "").startswith(_HOW_TO)
    if steps + is_how_to >= max(2, _PROCEDURAL_SHARE * len(document.sentences) / (1 + is_how_to)):
        return PROCEDURAL
    if len(_RESEARCH_ROLES.intersection(section.role for section in document.sections)) > 1:
        return "research"
    return "news" if count_words(document.text) <= _NEWS_WORDS else "general"


def _is_step(opening: str) -> bool:
    words = (w for w in tokens(fold(opening)) if w not in _SEQUENCE_WORDS and not w.isdigit())
    return next(words, "") in _STEP_OPENERS
