"""How Chinese and English prose states, doubts or merely reports a verdict. All lower case."""

import re

HEADING = re.compile(
    r"(?:\b(?:verdict|final answer|answer(?= ?:)|conclusion|label|rating|classification)"
    r"|结论|結論|判定|判断结果|核查结果|答案|标签)"
    r"(?: ?[:：|\n]| is\b|[为是])[\s:：|]*(?=([^\n.。;；(（]+))"
)
OPTION_BREAK = re.compile(r"[,，、|—–]| - |\b(?:or|but|because)\b|或|但")
VERDICT_KEY = re.compile(
    r"(?:final_|pred_|predicted_)?(?:verdict|label|answer|conclusion|prediction|veracity|rating)"
    r"|(?:claim_)?is_true|结论|判定|标签"
)
QUOTATION = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|(?<!\w)\'[^\'\n]*\'(?!\w)')
SENTENCE = re.compile(r"(?:[^.。!！?？\n]|\.(?=\w))+[?？]?")
CLAUSE_BREAK = re.compile(r"[,，;；:：—–]| - |(?=\bbut\b|\bso\b|\bbecause\b|但|因为)")
CONCLUDING = re.compile(
    r"\b(?:therefore|thus|hence|so|overall|in conclusion|in summary|finally|actually|in fact)\b"
    r"|因此|所以|综上|可见|总之|最终|实际上"
)
SUPPOSING = re.compile(
    r"\b(?:if|unless|suppos\w+|assum\w+|at first|initially|one of|choose)\b"
    r"|如果|假设|假如|若|乍看|起初"
)
REPORTING = re.compile(
    r"\b(?:whether|says?|said|thought|believed?s?|argues?|insists?|claim(?:s|ed) that)\b"
    r"|是否|声称|据称|有人|网友|宣称"
)
DOUBTING = re.compile(
    r"\b(?:not|no|never|nothing|cannot|doubt\w*|unlikely|unclear|possible|maybe|perhaps"
    r"|part|half|wrong|false)\b|n't|不|没|未|无法|难以|可能|也许|部分"
)

_EN_TRUE = "true|correct|accurate|supported|confirmed|verified|valid|factual"
_EN_FALSE = (
    "false|untrue|incorrect|inaccurate|wrong|refuted|contradicted|disproven|debunked|fake"
    "|fabricated|a hoax|a myth"
)
EN_STATEMENT = re.compile(
    r"(?:\b(?P<claim>claim|statement|assertion)(?: (?:that|about|of) .{1,200}?)?"
    r"|\b(?:it|this|that))(?: is|'s| was| has been| (?:appears|seems)(?: to be)?)"
    r"(?P<no> not|n't)?"
    r"(?: (?:therefore|thus|indeed|clearly|entirely|completely|fully|simply|directly|actually))?"
    rf" (?:(?P<yes>{_EN_TRUE})|{_EN_FALSE})"
    r"(?=$| (?:by|as|since|based|given|according|and the)\b)"
)
_ZH_TRUE = "正确|正確|真实|真實|属实|屬實|准确|成立|事实|真的|对的"
_ZH_FALSE = "错误|錯誤|虚假|虛假|谣言|謠言|不实|不實|失实|假的|错"
ZH_STATEMENT = re.compile(
    r"(?:(?P<claim>说法|說法|消息|传言|声明|陈述|言论|主张)|这|它)(?:确实|完全|显然)?[是为系属]?"
    r"(?P<no>并不是|并非|并不|不是|没有|不)?"
    rf"(?:(?P<yes>{_ZH_TRUE})|{_ZH_FALSE})的?$"
)
CANNOT_TELL = re.compile(
    r"\b(?:not enough|insufficient|n't enough|not sufficient) (?:info|evidence|data)"
    r"|\b(?:evidence|information) is (?:insufficient|inconclusive)"
    r"|\b(?:cannot|can't|could not|unable to|impossible to) (?:be )?(?:determin|verif|tell)"
    r"|\b(?:neither|not) (?:support|confirm)\w* n?or (?:refut|den|contradict)"
    r"|\bis (?:unverifiable|unproven)"
    r"|(?:证据|證據|信息)(?:不足|不充分)|(?:无法|無法|不能|难以)(?:判断|核实|验证|确定|判定)"
    r"|不能证实|不能证伪"
)
CLAIM_IS = re.compile(r"(?:(?:the|this) (?:claim|statement) is |该说法[是为]?)(.+?)的?")
ABOUT_THE_CLAIM = re.compile(r"\b(?:claim|statement)\b|说法|說法")
EVIDENCE_SAYS = re.compile(
    r"\b(?:(?P<yes>support|confirm)|refute|contradict|disprove)s? (?:it|(?:the|this) claim)$"
)
