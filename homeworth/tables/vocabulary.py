"""Common words in column names. They are only hints: a column's cells decide what it is.

A word matches a whole word of a name, never a part of one.
"""

import re
import unicodedata
from functools import cache

from homeworth.tables.text import name_key

Words = frozenset[str]
_KNOWN: set[str] = set()
# A shapefile cuts names at this length, so the last word may be the start of one.
_CUT_AT = 10


def _words(*lines: str) -> Words:
    _KNOWN.update(words := " ".join(lines).split())
    return frozenset(words)


def hints_at(name: str, words: Words) -> bool:
    """Scripts without spaces are searched for the word instead."""
    unspaced = (word for word in words if word > "\u2e80")
    is_one_word = name_key(name) in words
    return is_one_word or not words_of(name).isdisjoint(words) or any(map(name.count, unspaced))


@cache
def words_of(name: str) -> Words:
    """The lower-case words in a name such as `SalePrice`, `sale_price`, `YRSOLD` or `1st Flr`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    tokens = re.findall(r"1st|2nd|m2|[^\W\d_]+", unicodedata.normalize("NFKC", spaced).casefold())
    is_cut = len(name) == _CUT_AT and name.isupper()
    parts = (_parts(token, is_cut and token is tokens[-1]) or [token] for token in tokens)
    return frozenset(word for each in parts for word in each)


@cache
def _parts(token: str, is_cut: bool) -> list[str] | None:
    """A token that consists wholly of known words, as `lotsqft` does and `transfer` does not."""
    if known := [each for each in (token, re.sub(r"(?<=..)s$", "", token)) if each in _KNOWN]:
        return known[:1]
    for at in range(min(len(token) - 2, 20), 1, -1):
        if token[:at] in _KNOWN and (rest := _parts(token[at:], is_cut)):
            return [token[:at], *rest]
    longer = [word for word in _KNOWN if word.startswith(token)] if is_cut and token[2:] else []
    return [min(sorted(longer), key=len)] if longer else None


# Dates
DATE = _words("date datum data fecha day dt time timestamp month period 日期 年月 일자")
# A sale's papers are dated a little before or after the sale itself.
PAPERS = _words("deed contract document recorded recording instrument")
SALE = PAPERS | _words(
    "sale sales sold transaction trans transfer closing close closed deal coe settlement purchase",
    "venta vente venda escritura mutation verkauf kauf 交易 成交 거래",
)
EARLIER = _words("previous prior prev last former earlier")
OTHER_DATE = _words(
    "built build construction renovated renovation remod remodel lease commence birth updated",
    "modified modification valid until expires review since verified entered",
    "completion available availability inspection permit expiry open next 建築 建成",
)
YEAR = _words("year yr yy yyyy jahr año ano année annee anno rok 年 년")
MONTH = _words("month mo mon mm mth monat mes mês mois mese miesiąc 月 월")
DAY = _words("day dd tag día dia jour giorno dzień 日 일")

# Keys and codes
PARCEL = _words("parcel pin apn parid pid taxkey folio account acct bbl ssl uprn propid propertyid")
ID = PARCEL | _words("id identifier key uuid url ref reference serial objectid mls 編號 编号")
COUNTER = _words("order index row line record serial no nr num number lp")
CODE = _words("code cd type subclass category zone zoning class id")

# Places
ADDRESS = _words(
    "address addr adresse adres dirección direccion endereço indirizzo situs 地址 門牌 주소"
)
STREET = _words("street st road rue voie straße strasse calle rua via ulica")
HOUSE_NUMBER = _words("no nr num number house paon block hausnummer numero número")
TRACT = _words("tract census geoid")
AREA = TRACT | _words(
    "schooldist kommunenr zip postcode postal plz cep district ward",
    "borough neighborhood neighbourhood nbhd",
    "township town city village suburb locality location region county state municipality commune",
    "sector quarter subdivision society complex cmplx project estate",
    "barrio bairro distrito ciudad cidade ville stadt ort dzielnica miasto 區 区 市 동",
)
KIND = _words("type style class category model kind use grade quality material condition status")
LATITUDE = _words("lat latitude lattitude latitud breitengrad 纬度")
LONGITUDE = _words("lon long lng longitude longtitude longitud längengrad 经度")
X = _words("x xcoord xcoordinate east easting")
Y = _words("y ycoord ycoordinate north northing")

# Amounts
AREA_UNIT = _words(
    "area size sq sqft sqm sf m2 square footage acre acreage gla gba sfla",
    "fläche surface superficie powierzchnia 面积 面積",
)
SIZE = AREA_UNIT | _words("m ft feet carat rooms beds bedrooms lot")
MEASURE = SIZE - {"area", "lot"} | _words(
    "median mean avg average count distance dist price value income population rate density",
    "share score per rank rating km mile min minute",
)
PRICE = _words(
    "price value valuation assessed assessment appraised appraisal asking estimate tax amount",
    "cost rent fee usd eur av total preis prix precio preço preco prezzo cena valor 价 價",
)
RATE = _words("per ratio rate pct percent percentage ppsf psf psm unit 单价 單價")
# A price per unit with one of these words is not made from this sale's price.
NOT_THIS_SALE = _words(
    "median mean avg average assessed land tax rent fee charge zip area neighborhood"
)
ASKING = _words("list listing listed asking ask original offer guide")

# A building
LIVING = _words("living liv fin finished gla sfla heat heated floor habitable wohn usable")
LOT = _words("lot land site plot parcel acre acreage grund grundstück terrain terreno shape 土地")
NOT_THE_WHOLE = _words(
    "basement base bsmt gar garage porch deck pool attic 1st 2nd unfin unfinished front frontage",
    "depth val value price code per psf psm rate tax",
)
BUILT = _words("built blt build constr construction constructed ayb bau baujahr budowy 建成 建築年")
REBUILT = _words("eff effective remod remodel remodeled renov renovated renovation")
KIND_OF_PROPERTY = _words("use type class kind category luc dor")
# A name of that kind has no words but those and these.
OF_A_PROPERTY = _words(
    "prop property land home house building bldg bld dwelling res residence state primary",
    "code cd desc description name uc",
)
ROOMS = _words("room rooms bed beds bedroom bedrooms bdrm bdrms rms")
CARD = _words("card bldg building dwelling")
# In the cells of a column of kinds.
A_HOME = _words(
    "family residential res resid residence home house dwelling duplex triplex flat apartment",
    "townhouse townhome detached bungalow cottage",
)
NO_HOME = _words(
    "office offices church chapel retail store shop commercial industrial warehouse factory school",
    "hotel motel restaurant hospital bank government governmental exempt utility parking cemetery",
)
BARE_LAND = _words("vacant land lot unimproved undeveloped acreage")
VALUE = _words("val value valuation wert")
ASSESSED = VALUE | _words(
    "assess assessed assessment assd appr appraised appraisal tax taxes taxable mkt market av fmv",
    "imp impr improvement prior levy",
)
IN_FORCE = _words("tot total cur curr current full")

AMENITY = _words("basement bsmt garage fireplace bath bathroom porch deck balcony")
GRADE = _words("grade quality qual condition cond rating energy epc")
# Grades from the worst to the best. Those that share a slash are equal.
GRADES = (
    "unsound/very poor, poor/po/bad/low, fair/fa/below average, average/avg/typical/ta/normal, "
    "above average, good/gd, very good/vg, excellent/ex, superior/exceptional/luxury"
)

# Names of yes/no columns: yes marks a good sale under the first, and a bad one under the second.
VALID = _words("valid validity qualified arms arm market")
NOT_VALID = _words("invalid unqualified outlier foreclosure foreclosed distressed")
NEGATION = _words("not non")
INVALID_SALE = _words(
    "invalid unqualified disqualified abnormal abnorml foreclosure foreclosed gift quitclaim",
    "distressed reo sheriff related family non",
)
# Other dealings that a register of deeds holds beside its sales.
NO_SALE = _words(
    "mortgage gift grant donation inheritance succession lease rental exchange expropriation",
    "adjudication echange échange hipoteca donación herencia schenkung erbschaft",
)
A_SALE = _words(
    "sale sales sell sold purchase vente venta compraventa venda verkauf kauf 买卖 買賣"
)
KIND_OF_HOME = _words("single multi one two")

# People
PERSON = _words(
    "owner own buyer seller grantor grantee purchaser vendor taxpayer agent broker realtor host",
    "landlord tenant borrower contact surname lastname firstname eigentümer käufer verkäufer",
    "makler propriétaire acheteur vendeur propietario proprietário comprador vendedor właściciel",
    "appraiser assessor notary clerk handled mäklare sachbearbeiter sprzedający kupujący alıcı",
    "satıcı danışman собственник владелец покупатель продавец риелтор 姓名 业主 经纪人",
)
CONTACT = _words("phone tel telephone telefon teléfono téléphone fax email mail mailing 电话 電話")
TEXT = _words("remark comment note description text about")
# These are phone numbers only where the cells are long numbers.
PHONE = _words("mobile mobil móvil cell handy whatsapp kontakt")
# What a person is called, or is.
OF_A_PERSON = _words("name surname lastname firstname race ethnicity gender sex age religion")
# Things that bear a person's name, and are none.
NAMED_AFTER = STREET | _words(
    "school elementary academy college station metro gmbh park tower building builder model plan",
    "saint san santa são ave avenue avenida",
)
# Common given names, by which cells are known for people's. No column is named by them.
_GIVEN_NAMES = """
james john robert michael william david richard joseph thomas charles christopher daniel
matthew anthony mark donald steven paul andrew kenneth kevin brian george edward jason
jeffrey ryan gary eric stephen scott frank peter alex sam tom mike chris mary patricia
jennifer linda elizabeth barbara susan jessica sarah karen nancy lisa margaret sandra emily
donna michelle carol amanda melissa laura amy angela anna emma helen jane julia sophie
olivia maria ana josé jose juan luis carlos antonio pedro carmen jean marie pierre hans
klaus jan piotr marco giuseppe ivan olga mohammed muhammad ahmed ali fatima mehmet priya raj
amit wei li
"""
GIVEN_NAMES = frozenset(_GIVEN_NAMES.split())
