"""Common words in column names. They are only hints: a column's cells decide what it is."""


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


# Dates
DATE = _words(
    "date datum data fecha day saledate solddate dt time timestamp month period 日期 年月 일자"
)
SALE = _words(
    "sale sales sold saledate solddate transaction transfer closing close closed deed contract",
    "deal coe settlement venta vente venda mutation verkauf 交易 成交 거래",
)
EARLIER = _words("previous prior prev last former earlier")
OTHER_DATE = _words(
    "built build construction renovated renovation remod remodel lease commence birth updated",
    "modified modification valid until expires",
    "completion available availability inspection permit expiry open next 建築 建成",
)
YEAR = _words("year yr yy yyyy jahr año ano année annee anno rok 年 년")
MONTH = _words("month mo mon mm mth monat mes mês mois mese miesiąc 月 월")
DAY = _words("day dd tag día dia jour giorno dzień 日 일")

# Keys and codes
ID = _words(
    "id identifier key uuid url ref reference account folio serial taxkey objectid",
    "pid pin apn parcel parcelid parid uprn bbl ssl mls 編號 编号",
)
COUNTER = _words("order index row line record serial no nr num number lp")
CODE = _words("code type subclass category zone zoning class id usecode")
# Numbers that name something only in the company of evidence: "number of rooms" does not.
NUMBERED = _words("no nr num number")

# Places
ADDRESS = _words(
    "address addr adresse adres dirección direccion endereço indirizzo situs 地址 門牌 주소"
)
STREET = _words("street streetname st road rue voie straße strasse calle rua via ulica")
HOUSE_NUMBER = _words("no nr num number house paon block hausnummer numero número")
AREA = _words(
    "zip zipcode postcode postal postalcode plz cep district ward tract borough neighborhood",
    "neighbourhood nbhd township town city village suburb locality location region county state",
    "municipality commune sector quarter subdivision society complex cmplx project estate",
    "barrio bairro distrito ciudad cidade ville stadt ort dzielnica miasto 區 区 市 동",
)
KIND = _words("type style class category model kind use grade quality material condition status")
LATITUDE = _words("lat latitude lattitude latitud breitengrad 纬度")
LONGITUDE = _words("lon long lng longitude longtitude longitud längengrad 经度")
X = _words("x xcoord xcoordinate east easting eastings")
Y = _words("y ycoord ycoordinate north northing northings")

# Amounts
SIZE = _words(
    "area size sqft sf sq sqm m ft feet square surface acres acreage gba gla carat rooms beds",
    "bedrooms fläche superficie powierzchnia lot lotsize",
)
MEASURE = SIZE - {"area", "lot"} | _words(
    "median mean avg average count distance dist price value income population rate density",
    "share score per",
)
PRICE = _words(
    "price value valuation assessed assessment appraised appraisal asking estimate tax amount",
    "cost rent fee usd eur av total preis prix precio preço preco prezzo cena valor 价 價",
)
RATE = _words("per ratio rate pct percent percentage ppsf psf psm unit 单价 單價")
# A price per unit with one of these words is not made from this sale's price.
NOT_THIS_SALE = _words("median mean avg average assessed land tax rent zip area neighborhood")
ASKING = _words("list listing listed asking ask original offer guide")

# A reassessment. Assessors' systems run words together, so these are patterns for a name's letters.
PARCEL = r"parcel|^pin|pin$|apn|parid|^pid|taxkey|folio|account|acct|bbl|ssl|uprn|prop(erty)?id"
AREA_UNIT = (
    r"sq|sf|area|size|footage|acre|gla|gba|m2|fläche|surface|superficie|powierzchnia|面[积積]"
)
LIVING = r"liv|fin|gla|sfla|heat|floor|habit|wohn|usable"
LOT = r"lot|land|site|plot|parcel|acre|grund|terrain|terreno|shape|土地"
NOT_THE_WHOLE = (
    r"base|bsmt|^gar|garage|porch|deck|pool|attic|1st|2nd|unfin|front|depth|val|price|code"
    r"|persq|psf|psm|rate"
)
BUILT = r"built|blt|constr|^ayb$|baujahr|budowy|建成|建築年"
REBUILT = r"eff|remod|renov"
ASSESSED = r"assess|assd|apprais|appr|val|tax|mkt|market|^av|av$|fmv|impr|wert|prior|levy"
OF_A_YEAR = r"year|yr|jahr|año|ann[eéo]"
IN_FORCE = r"tot|cur|full"
KIND_OF_PROPERTY = (
    r"^(prop(erty)?|land|home|house|b(ui)?ld(in)?g|dwelling|res(idence)?|state|primary)?"
    r"(use|type|class|kind|category)(type|code|cd|desc(ription)?|name)?$|^luc$|^dor"
)

# Names of yes/no columns: yes marks a good sale under the first, and a bad one under the second.
VALID = _words("valid validity qualified arms arm market")
NOT_VALID = _words("invalid unqualified outlier foreclosure foreclosed distressed")
NEGATION = _words("not non")
INVALID_SALE = _words(
    "invalid unqualified disqualified abnormal abnorml foreclosure foreclosed gift quitclaim",
    "distressed reo sheriff related family non",
)
KIND_OF_HOME = _words("single multi one two")
