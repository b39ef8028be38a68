"""The words around a name that say whether it is a place, folded as `tokens.fold` does."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Before a name: the post is about that place.
LOCATIVE = _words("""
    in near at around outside across throughout downtown en em nel nella cerca dans bei sa
""")
# Before a name: the disaster struck that place.
STRIKING = _words("""
    hit hits hitting struck strikes slams slammed batters battered devastates devastated
    destroys destroyed ravages ravaged pounds floods flooded rocks rocked shakes
    golpea azota sacude
""")
# Before a name: a place is likely, but so is a person.
LINKING = _words("""
    of to into from through over between towards toward via on for
    de del desde hacia para a di da do na no
    north south east west northern southern eastern western central greater metro
    northeast northwest southeast southwest ne nw se sw historic
""")
# After a name: it is a settlement.
SETTLEMENT = _words("""
    city town village area areas neighborhood neighbourhood suburb suburbs residents resident
    community district municipality taluk homes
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
    ouragan furacao bagyong superstorm ts
""")
TITLE = _words("""
    mr mrs ms dr gov governor sen senator rep president mayor judge sheriff chief minister
    cm pm actor actress pastor prince princess king queen lady sir shri sri senor senora
""")
# After a name: something else that is named after the town, often far from it.
NAMESAKE = _words("""
    st street rd road ave avenue blvd boulevard drive ln lane hwy highway pkwy parkway fwy
    freeway river county counties parish province state times post chronicle herald tribune
    journal news texans astros rockets cowboys fc united foundation bank diocese winds
""")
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
# One of each, in this order: the post is about where its author lives.
OWN = _words("my our mi nuestra nuestro")
HOME = _words("""
    house home apartment street road block neighborhood neighbourhood yard backyard roof fence
    garage driveway car power casa calle barrio techo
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
