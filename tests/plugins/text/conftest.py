import pytest


@pytest.fixture(scope="session")
def table_6():
    """The examples printed in Hao & Wang (2020), by number."""
    return {
        1: "Almost 10 days after #hurricaneharvey hit #Houston our building is still closed "
        "without power…",
        2: "I know many are without power, if you know someone that may need help being evacuated "
        "please…",
        3: "Trying to enjoy the electricity before it goes out @ [user] Houston, Houston, Texa",
        4: "Some of you can't live without power!!!Always have a good book on hand during storms!",
        5: "Not pictured... half of my car sitting in water. @ [user] -…",
        6: "This is the new must-have vehicle in Houston! Rule the flood! #hurricaneharvey "
        "#houstonstrong.",
        7: "People have lost everything, due to Hurricane Harvey's damage. Homes, lives, memories, "
        "vehicle…",
        8: "The work doesn't stop! Carpet cleaning because of roof leaks. Support the long term "
        "recovery…",
        9: "Flooded Home??Here are some helpful tips on what to do with your the wet or damaged "
        "materials…",
        10: "This is Baby Susie, my new best friend. Her and her dad, Dennis lost their home in "
        "Meyerland",
        11: "I went out in the back yard in my wellies last night to inspect the flood and came "
        "back with…",
        12: "Closed due to flooding. in #Baytown on I-10 Baytown E Fwy Inbound between Crosby "
        "Lynchburg and Magnolia…",
        13: "Day 4. More rain. Luckily the water runs off to the street. If the street floods, "
        "we're screwed",
        14: "Flooding, what flooding? @ Briargrove Drive Townhousescondominium Association",
        15: "Oak Tree down in Memorial Northwest subdivision @ Memorial Northwest, Spring, Texas",
        16: "Water has receded down to the trees. Like the Stars Spangled Banne",
        17: "Harvey bags and more debris on front yards in the greater Meyerland borough of "
        "Houston a week…",
        18: "Full day of unloading relief supplies & 18-wheeler trailers, cleaning flood debris at "
        "a partner",
        19: " #debris removal guidelines #FEMA #harvey #texas @ Houston, Texas",
    }
