"""The words that plants name their points with, in small letters and without accents, by what they mean.

English, German, French, Spanish, Italian and Dutch, and the commonest of some other languages.
"""

# What is measured.
_QUANTITIES = {
    "temperature": "t te tt ti tmp temp temps temperature temperatur temperatura temperatuur rtd thermometer tempf "
    "lampotila teplota температура 温度 水温",
    "humidity": "rh hr hum humid humidity feuchte feuchtigkeit rf humidite hygrometrie humedad umidita ur vochtigheid "
    "vocht rv umidade fukt wilgotnosc влажность 湿度",
    "wet_bulb": "wb wetbulb twb feuchtkugel bulbehumide bulbohumedo bulboumido nattebol 湿球",
    "dew_point": "dew dewpoint dewpt taupunkt rosee rocio rugiada dauwpunt 露点",
    "flow": "f q ft fl flw vf flow flowrate durchfluss volumenstrom massenstrom menge debit caudal flujo portata "
    "debiet vazao flode przeplyw расход 流量 风量",
    "pressure": "pressure press pres baro barometer barometric druck pression presion pressione druk "
    "давление 压力 气压",
    "level": "level lvl fullstand pegel niveau nivel livello уровень 液位",
    "power": "power pwr leistung puissance potencia potenza vermogen effekt мощность 功率",
    "speed": "speed spd varvtal "
    "vfd vsd velocity vel drehzahl geschwindigkeit vitesse velocidad velocita snelheid toerental "
    "скорость 转速 速度",
    "direction": "direction dir from richtung direccion direzione richting",
    "valve": "valve vlv ventil vanne valvula valvola klep zawor клапан 阀",
    "status": "status sts stat state on onoff proof drift "
    "run running ss betrieb ein etat marche estado marcha stato aan bedrijf 状态",
    "count": "count number anzahl nombre fans",
    "volume": "volume vol volumen",
    "coefficient": "coefficient coeff htc koeffizient coeficiente",
    "total": "total totalizer counter energy zahler zahlerstand compteur contador contatore",
    "command": "command cmd control ctrl signal output stellsignal stellgrosse ansteuerung commande mando comando",
    "position": "position pos feedback fb fbk opening stellung ouverture apertura posicion posizione stand 开度",
}

# Where, and of what.
_PLACES = {
    "in": "in inlet ent entering entry enter intake up upstream before eintritt einlass eingang zulauf vor entree "
    "amont entrada ingresso entrata inlaat intrede wlot вход 入口 进",
    "out": "out outlet lvg leaving exit down downstream after aus austritt auslass ausgang ablauf nach sortie aval "
    "salida uscita uit uitlaat uittrede saida wylot выход 出口 出",
    "supply": "supply sup vorlauf vl depart soufflage impulsion ida suministro mandata aanvoer toevoer inblaas "
    "zasilanie подача приток 供 送",
    "return": "return ret rtn rucklauf ruecklauf rl retour reprise retorno ritorno ripresa powrot обратка 回",
    "mixed": "mixed mix misch melange mezcla miscela meng mistura 混",
    "outdoor": "outdoor outside weather airport ext "
    "exterior external aussen wetter exterieur exterieure meteo esterna esterno "
    "buiten ute наружная наружного 室外",
    "ambient": "ambient amb umgebung ambiante ambiance ambiente omgeving 环境",
    "dry_bulb": "db drybulb tdb trockenkugel bulbesec bulboseco 干球",
    "room": "room indoor raum keller local sala locale ruimte 室内",
    "exhaust": "exhaust exh rejet expulsion espulsione afblaas 排",
    "top": "top upper high oben haut superior arriba alto superiore boven верх 上",
    "middle": "middle mid centre center mitte milieu medio centro midden 中",
    "bottom": "bottom bot btm lower low unten bas inferior abajo basso inferiore onder низ 下",
    "probe": "probe layer node fuhler fuehler schicht sonde sonda couche capa laag",
    "pipe": "pipe line port diffuser header leitung rohr tuyau conduite tuberia tubo leiding",
    "basin": "basin sump becken wanne bassin balsa bacino",
    "make_up": "makeup mu nachspeisung zusatz appoint aporte reposicion reintegro suppletie 补",
    "bypass": "bypass byp",
    "charge": "charge charging lade laden ladung beladung carga carica",
    "discharge": "discharge discharging disch dis draw tap entlade entladen entladung zapf decharge soutirage descarga "
    "scarica prelievo ontlaad",
    "air": "air luft aire aria lucht powietrze воздух воздуха 风 空气",
    "water": "water wtr glycol brine liquid fluid wasser sole eau agua acqua vatten woda вода воды 水",
    "gas": "gas gaz",
    "hot": "hot warm heating htg reheat heiz heiss chaud chaude chauffage caliente calefaccion calor caldo calda "
    "riscaldamento verwarming quente 热",
    "cold": "cold cool cooling clg kyl "
    "chilled kalt kuhl kuehl kalte froid froide glacee frio fria refrigeracion "
    "enfriamiento freddo fredda raffreddamento koud koel koeling 冷",
    "heat": "heat thermal warme waerme chaleur thermique termica warmte",
    "rejected": "rejected rejection",
    "condensing": "condensing vapour vapor steam dampf kondensation vapeur condensation condensacion vapore",
    "evaporating": "evaporating verdampfung evaporation evaporacion",
    "coil": "coil register batterie bateria batteria serpentin batterij 盘管",
    "fan": "fan flakt blower ventilator lufter luefter ventilateur ventilador ventilatore вентилятор 风机",
    "pump": "pump pumpe pompe bomba pompa pomp насос 泵",
    "wind": "wind vent viento vento",
    "plume": "plume schwaden panache penacho",
    "primary": "一次",
    "secondary": "二次",
    "surface": "surface",
    "boiler": "boiler",  # a hot-water cylinder in some countries
    # No signal is any of these, so such a word rules a field out.
    "other": "setpoint setpt set sp stpt spt soll sollwert consigne consigna sollw limit alarm fault error min max "
    "minimum maximum avg average mean delta diff differential dt dp battery voltage current rssi linkquality cpu "
    "electric electrical elec static sea rel damper dmpr klappe registre compuerta serranda filter zone vav mode "
    "enable hours runtime gust chiller co quality id seq уставка 设定",
}

# The equipment, by the kinds that it may be.
EQUIPMENT = {
    "tank": "tank tk tes storage store buffer cylinder heater accumulator speicher puffer ballon cuve stockage "
    "deposito tanque acumulador serbatoio accumulo vat buffervat zbiornik бак 罐 水箱",
    "air_handler": "ahu rtu fcu mau doas handler rlt luftung lueftung cta uta climatizador lbk 空调",
    "exchanger": "hx hex phe exchanger plate tauscher ubertrager wt echangeur intercambiador scambiatore wisselaar "
    "теплообменник 换热器",
    "tower": "tower ct twr turm ruckkuhler tour torre toren градирня 塔",
    "bed": "bed spouted spout lecho",
}

# Short forms, and words that are two in one.
_JOINED = {
    "supply air": "sa zuluft zul tilluft tillufts",
    "discharge air": "da",
    "return air": "ra abluft abl umluft",
    "mixed air": "ma mil blandluft",
    "outdoor air": "oa aul",
    "exhaust air": "ea fortluft fol",
    "supply air temperature": "sat",
    "discharge air temperature": "dat",
    "return air temperature": "rat",
    "mixed air temperature": "mat",
    "outdoor air temperature": "oat",
    "in air temperature": "eat",
    "out air temperature": "lat",
    "in water temperature": "ewt",
    "out water temperature": "lwt",
    "in air": "oncoil airon",
    "out air": "offcoil airoff",
    "hot in temperature": "thi",
    "hot out temperature": "tho",
    "cold in temperature": "tci",
    "cold out temperature": "tco",
    "hot flow": "qh mh",
    "cold flow": "qc mc",
    "outdoor wet_bulb": "oawb",
    "cold water": "chw kw eg",
    "cold water supply": "chws chwst",
    "cold water return": "chwr chwrt",
    "cold water valve": "chwv",
    "hot water": "hw hhw dhw ww ecs acs",
    "hot water supply": "hws hwst",
    "hot water return": "hwr hwrt",
    "hot water valve": "hwv",
    "water": "cw cdw condenser",
    "water supply": "cws cwst",
    "water return": "cwr cwrt",
    "cold coil": "cc cooler kuhler kuehler koeler",
    "cold coil valve": "ccv",
    "hot coil": "hc reheater erhitzer verwarmer",
    "hot coil valve": "hcv",
    "supply fan": "sf saf",
    "return fan": "rfan raf",
    "fan count": "fans",
}

WORDS: dict[str, frozenset[str]] = {
    word: frozenset(meaning.split())
    for table in (_QUANTITIES, _PLACES, EQUIPMENT, _JOINED)
    for meaning, words in table.items()
    for word in words.split()
}

# The headings and keys that are no points, with their words run together.
HEADINGS = {
    role: frozenset(words.split())
    for role, words in {
        "time": "time timestamp datetime ts tst tstamp stamp epoch lastseen dateutc timeutc localtime timestep seconds "
        "minutes hours elapsed zeit uhrzeit zeitstempel zeitpunkt datumzeit datumuhrzeit heure horodatage dateheure "
        "hora fechahora ora dataora tijd tijdstip время 时间",
        "date": "date datum fecha дата 日期",
        "value": "value val v reading objectvalue presentvalue wert messwert valeur valor valore waarde значение 值",
        "name": "name tag tagname id point pointname objectname path key n datenpunkt nom nombre nome naam",
        "quality": "quality q status qualitat qualite calidad qualita kwaliteit",
        "unit": "unit units uom einheit unite unidad unita eenheid",
        "device": "device deviceid id site station asset host gerat",
    }.items()
}

# As the ends of names have them.
UNITS = {
    word: unit
    for unit, words in {
        "degC": "degc celsius c",
        "degF": "degf fahrenheit tempf f",
        "K": "kelvin k",
        "percent": "pct percent",
        "gpm": "gpm",
        "cfm": "cfm",
        "L/s": "lps ls",
        "L/min": "lpm lmin",
        "L/h": "lph lh",
        "m3/h": "m3h cmh",
        "m3/s": "m3s",
        "kg/s": "kgs",
        "kg/h": "kgh",
        "kW": "kw",
        "kWh": "kwh",
        "hPa": "hpa mbar",
        "kPa": "kpa",
        "inHg": "inhg",
        "mph": "mph",
        "m/s": "mps",
        "km/h": "kmh kph",
        "Hz": "hz",
        "rpm": "rpm",
    }.items()
    for word in words.split()
}

# What a fan's state reads, beside the words that every format knows.
STATES = {
    word: state
    for state, words in {
        1: "an ein run running marche marcha encendido acceso aan yes",
        0: "aus stop stopped arret arrêt paro apagado spento uit no",
    }.items()
    for word in words.split()
}
