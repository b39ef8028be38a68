"""The words around a name that say whether it is a place."""

from .tokens import fold


def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split()))


# Before a name: the post is about that place.
LOCATIVE = _words("""
    in near at around outside across throughout downtown en em nel nella cerca dans bei sa
    في قرب در в во у под около возле στο στη στην στον στα στις 在
""")
# The same, for words that mean something else in other languages.
LOCATIVE_IN = {
    "cs": _words("v ve"),
    "de": _words("im"),
    "fr": _words("à au aux sur"),
    "hr": _words("u"),
    "id": _words("di d"),
    "it": _words("a ad all su"),
    "nl": _words("te"),
    "no": _words("i"),
    "pl": _words("w we"),
    "pt": _words("no na"),
    "ro": _words("la"),
    "sv": _words("i"),
    "vi": _words("ở tại"),
}
# After a name: the post is about that place.
POSTPOSITIONS = _words("में मे मा मध्ये میں で に")
# After a name, in a script without capitals: it is a noun.
PARTICLES = _words("के की का से の は が も")
# Before a name: the disaster struck that place.
STRIKING = _words("""
    hit hits hitting struck strikes slams slammed batters battered devastates devastated
    destroys destroyed ravages ravaged pounds floods flooded rocks rocked shakes affected
    golpea azota sacude atinge frappe colpisce landa
""")
# Before a name: a place is likely, but so is a person.
LINKING = _words("""
    of to into from through over between towards toward via on for
    de del desde hacia para a di da do na no d dell du von из
    north south east west northern southern eastern western central greater metro
    northeast northwest southeast southwest ne nw se sw historic
""")
OF = _words("of de del di do da d ng")
# Before or after a name: it is a settlement.
SETTLEMENT = _words("""
    city town village area areas neighborhood neighbourhood suburb suburbs residents resident
    community district municipality taluk homes township panchayat
    ciudad pueblo municipio localidad comunidad barrio colonia vecinos cidade bairro moradores
    ville commune quartier habitants comune città frazione stadt gemeinde barangay brgy
    kota kabupaten kab desa warga daerah wilayah kawasan
    ilçesi ilçesinde merkez merkezde merkezinde köyü köyünde mahallesi mahallesinde
    مدينة المدينة بمدينة قرية بلدة منطقة محافظة أهالي شهر город г село поселок жители місто
    जिले जिला ज़िले शहर गांव 市 町 村 区 县 镇
""")
# The last word of a landmark's name.
FACILITY = _words("""
    park school college university hospital church cathedral temple mosque stadium center
    mall market hotel elementary bridge airport dam
    reservoir bayou creek river lake beach pier marina station library museum apartments plaza
""")
# Before a number: it is a postcode.
POSTAL = _words("in en zip zipcode code postcode")
STORM = _words("""
    hurricane hurricanes huracan hurrican huricane storm tormenta typhoon tifon cyclone ciclon
    ouragan furacao bagyong superstorm ts tempête ciclone uragano siklon إعصار
""")
TITLE = _words("""
    mr mrs ms dr gov governor sen senator rep president mayor judge sheriff chief minister
    cm pm actor actress pastor prince princess king queen lady sir shri sri senor senora pak
""")
# After a name: a road, which is often far from the town that it is named for.
ROAD = _words("""
    st street rd road ave avenue blvd boulevard drive ln lane hwy highway pkwy parkway fwy
    freeway expressway turnpike caddesi cad sokak sokağı bulvarı yolu रोड मार्ग
""")
# Before a name: a road, a river or a part of a city.
NAMESAKE_PREFIXES = _words("""
    calle avenida av avda carretera rua rodovia rue viale corso piazza jl jln jalan gang gg
    شارع طريق ул río rio fiume sungai kali نهر kel kelurahan kp kampung komplek perumahan
""")
# Among the capitalised words after a name: they name an organisation or a wider region.
ORGANISATION = _words("""
    times post chronicle herald tribune journal news gazette fc united foundation bank diocese
    inc llc ltd corp company association society club team nation tribe institute
    texans astros rockets cowboys valley desert mountains peninsula
""")
# Straight after a name, in any case: something else that is named after the town.
NAMESAKE = ROAD | _words("""
    river county parish province state chronicle herald tribune news
    texans astros rockets cowboys fc united foundation bank diocese winds 県 省 州 川 線 नदी
""")
# Between the parts of a longer name, as in Pescara del Tronto.
CONNECTORS = _words("del della delle dei di de do da dos das du des sur sul upon am")
# Organisations whose whole name is also that of a town.
ORGANISATION_NAMES = frozenset({"red cross", "redcross", "cruz roja", "cruz vermelha", "fema"})
# Before "to": the place is a destination, not the scene.
MOVING = _words("""
    evacuate evacuated evacuating evacuees head heading headed go going went drive driving drove
    move moving moved flee fled fleeing relocate relocated relocating fly flying flew flight
    flights travel traveling travelling escape escaped back trip
""")
# Before "from": the place is where someone or something comes from, not the scene.
COMING = MOVING | _words("""
    volunteer volunteers team teams crew crews firefighters rescuers workers doctors personnel
    troops students people folks man woman family friend friends group members we are im here
    come comes coming came sent sending dispatched deployed brought help aid relief supplies
    donation donations contribution support love prayers greetings
""")
# Before that: what comes from the place is word of it.
NEWS = _words("news report reports visuals pictures pics photos images video videos scenes footage")
# One of each, close together: the places that follow are where donations are taken.
GIVING = _words("""
    drop dropped dropping dropoff bring brought deliver accepting accepted collecting collected
    collection taking centro centros punto puntos ponto pontos point points lleva llevar
    recibiendo entregar entregue déposer déposez raccolta center centre drive site posko salurkan
""")
GIFTS = _words("""
    donation donations donated supplies items goods acopio donaciones víveres donativos
    doações coleta arrecadação dons collecte donazioni aiuti donasi sumbangan
""")
DROP_OFF = _words("dropoff acopio")
# Before a name that follows those: it is where the donations go.
BENEFICIARY = _words("for para pour per untuk victims help affected damnificados")
# One of each, in this order: the post is about where its author lives.
OWN = _words("my our mi nuestra nuestro minha nossa ma notre mia nostra")
HOME = _words("""
    house home apartment street road block neighborhood neighbourhood yard backyard roof fence
    garage driveway car power casa calle barrio techo rua maison rue
""")
FUNCTION_WORDS = _words("""
    the a an and or of to in on at is it be by me hi ok oh we us as so my no de la el en y que
    for are was has not you our this that with from will have all can he i do
""")
# Storms that were named like towns. An event's own posts reveal the names of newer ones.
STORM_NAMES = _words("""
    allison andrew beryl camille charley debby dean dolly dorian elena erika fiona
    florence floyd gilbert gloria gustav harvey helene hugo ian ida idalia ike irene
    irma isabel ivan katrina laura maria matthew melissa michael milton nate nicole odette opal
    pablo patricia rita sally sandy wilma yolanda
""")
# As newspapers write the states after a town, where that is not the postal code.
STATE_ABBREVIATIONS = {
    "AL": "ala", "AZ": "ariz", "AR": "ark", "CO": "colo", "CT": "conn", "DE": "del", "IL": "ill",
    "IN": "ind", "KS": "kan kans", "LA": "la", "MA": "mass", "MI": "mich", "MN": "minn",
    "MS": "miss", "MT": "mont", "NE": "neb nebr", "NV": "nev", "OK": "okla", "OR": "ore oreg",
    "PA": "penn penna", "TN": "tenn", "TX": "tex", "WA": "wash", "WI": "wis wisc", "WY": "wyo",
}  # fmt: skip
ABBREVIATED_STATES = _words(" ".join(STATE_ABBREVIATIONS.values()))
