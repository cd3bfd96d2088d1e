"""Common words in column names, which guide `init`. No stage reads them."""


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


SALE = _words(
    "sale sales sold saledate transaction transfer closing close closed deed contract",
    "settlement venta vente venda mutation",
)
OTHER_DATE = _words(
    "built build construction renovated renovation lease commence birth previous prior prev",
    "updated completion available availability inspection permit expiry",
)
ID = _words(
    "id identifier key uuid url ref reference account folio",
    "pid pin apn parcel parcelid parid uprn bbl mls",
)
COUNTER = _words("order index row line record serial no nr num number")
ADDRESS = _words("address addr adresse adres dirección direccion endereço indirizzo")
CODE = _words(
    "zip zipcode postcode postal postalcode plz cep code type subclass category zone zoning",
    "district ward tract borough neighborhood neighbourhood nbhd township region county",
    "municipality",
)
MEASURE = _words(
    "median mean avg average count distance dist price value income population rate size sqft",
    "density share score per",
)
LATITUDE = _words("lat latitude lattitude latitud breitengrad 纬度")
LONGITUDE = _words("lon long lng longitude longtitude longitud längengrad 经度")
X = _words("x xcoord xcoordinate east easting eastings")
Y = _words("y ycoord ycoordinate north northing northings")
# Names of yes/no columns: yes marks a good sale under the first, and a bad one under the second.
VALID = _words("valid validity qualified arms arm")
NOT_VALID = _words("invalid unqualified outlier foreclosure foreclosed")
INVALID_SALE = _words(
    "invalid unqualified disqualified abnormal abnorml foreclosure foreclosed gift quitclaim",
    "distressed reo sheriff related family non",
)
KIND_OF_HOME = _words("single multi one two")
