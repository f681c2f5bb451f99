"""The steps of scales that questionnaires and laboratories use, from the lowest."""

SCALES = [
    scale.casefold().split("|")
    for scale in (
        "no|none|absent|normal|trace|minimal|slight|very mild|mild|moderate|marked|severe|"
        "very severe|extreme|critical",
        "none|very low|low|normal|medium|mid|moderate|intermediate|average|elevated|high|very high",
        "very poor|poor|fair|average|good|very good|excellent",
        "never|rarely|seldom|occasionally|sometimes|often|frequently|usually|very often|always",
        "never|yearly|monthly|weekly|daily",
        "never|former|ex|past|previous|current",
        "never smoker|never smoked|non-smoker|former smoker|formerly smoked|ex-smoker|"
        "current smoker|smoker|smokes",
        "underweight|normal|normal weight|healthy weight|overweight|obese|morbidly obese",
        "none|small|medium|large",
        "worse|same|unchanged|better|improved",
        "none|primary|secondary|tertiary",
        "infant|child|adolescent|young|adult|middle|middle-aged|old|elderly",
        "mon|tue|wed|thu|fri|sat|sun",
        "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
        "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
        "january|february|march|april|may|june|july|august|september|october|november|december",
        "completely disagree|totally disagree|strongly disagree|disagree strongly|disagree|"
        "mostly disagree|somewhat disagree|slightly disagree|neutral|undecided|neither|"
        "neither agree nor disagree|neither agree or disagree|neither disagree nor agree|"
        "slightly agree|somewhat agree|mostly agree|agree|agree strongly|strongly agree|"
        "totally agree|completely agree",
        "very dissatisfied|very unsatisfied|dissatisfied|unsatisfied|somewhat dissatisfied|neutral|"
        "neither satisfied nor dissatisfied|somewhat satisfied|satisfied|very satisfied",
        "very unlikely|unlikely|somewhat unlikely|neutral|somewhat likely|likely|very likely",
        "not at all|several days|more than half the days|more than half of the days|"
        "over half the days|nearly every day|nearly everyday|almost every day",
        "not difficult at all|somewhat difficult|very difficult|extremely difficult",
        "not at all|a little|a little bit|slightly|somewhat|moderately|quite a bit|a lot|very|"
        "very much|extremely",
        "none of the time|a little of the time|some of the time|a good bit of the time|"
        "most of the time|all of the time",
        "never|almost never|hardly ever|rarely|sometimes|fairly often|often|very often|"
        "almost always|always",
        "never|less than monthly|monthly|weekly|daily or almost daily",
        "no problems|slight problems|some problems|moderate problems|severe problems|"
        "extreme problems|unable",
        "much worse|worse|somewhat worse|a little worse|about the same|the same|same|no change|"
        "a little better|somewhat better|better|much better",
        "-|neg|negative|negativ|négatif|negativo|nil|none|0|trace|traces|tr|spur|trazas|±|+/-|+-|"
        "(+)|+|1+|+1|++|2+|+2|+++|3+|+3|++++|4+|+4",
        "stimme überhaupt nicht zu|stimme gar nicht zu|stimme nicht zu|stimme eher nicht zu|"
        "weder noch|teils/teils|teils-teils|neutral|stimme eher zu|stimme zu|stimme voll zu|"
        "stimme völlig zu|stimme voll und ganz zu",
        "überhaupt nicht|an einzelnen tagen|an mehr als der hälfte der tage|beinahe jeden tag",
        "nie|selten|manchmal|gelegentlich|oft|häufig|sehr oft|immer",
        "kein|keine|leicht|mäßig|mässig|mittel|mittelschwer|schwer|stark|sehr schwer|sehr stark",
        "pas du tout d'accord|pas d'accord|plutôt pas d'accord|neutre|ni d'accord ni pas d'accord|"
        "ni en désaccord ni d'accord|plutôt d'accord|d'accord|tout à fait d'accord",
        "jamais|plusieurs jours|plus de la moitié du temps|plus de la moitié des jours|"
        "presque tous les jours",
        "jamais|rarement|parfois|souvent|très souvent|toujours",
        "aucun|aucune|léger|légère|modéré|modérée|sévère|grave",
        "totalmente en desacuerdo|muy en desacuerdo|en desacuerdo|neutral|"
        "ni de acuerdo ni en desacuerdo|de acuerdo|muy de acuerdo|totalmente de acuerdo",
        "nunca|ningún día|para nada|varios días|más de la mitad de los días|casi todos los días",
        "nunca|casi nunca|rara vez|raramente|a veces|às vezes|a menudo|frequentemente|casi siempre|"
        "siempre|sempre",
        "ninguno|ninguna|leve|lieve|moderado|moderada|moderato|grave|severo|severa",
        "discordo totalmente|discordo|neutro|nem concordo nem discordo|concordo|"
        "concordo totalmente",
    )
]
