"""The words that people put in headers, in the languages of most disasters' reports."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_LETTERS = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o", "#": " number ", "№": " no "})
_WORD_BREAK = re.compile(r"(?<=[a-zß-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Thai, Korean, Japanese and Chinese, which are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u11ff\u3040-\u9fff]")


def tokens(text: str) -> list[str]:
    """The words of `Dirección del_daño` or `dateReported`, in lower case and without accents."""
    plain = unicodedata.normalize("NFKD", _WORD_BREAK.sub(" ", text[:200])).casefold()
    letters = "".join(char for char in plain if unicodedata.category(char)[0] != "M")
    return re.findall(r"[^\W\d_]+|\d+", letters.translate(_LETTERS))


def _words(*lines: str) -> frozenset[str]:
    return frozenset(tokens(" ".join(lines)))


class Terms(NamedTuple):
    """How the header of one field is recognised. Earlier names and groups of words are better."""

    names: str
    """Whole headers."""
    heads: tuple[frozenset[str], ...]
    """A header needs one of these words."""
    vetoes: frozenset[str] = frozenset()


def _terms(names: str, *heads: str, vetoes: str | frozenset[str] = "") -> Terms:
    others = _words(vetoes) if isinstance(vetoes, str) else vetoes
    return Terms(names, tuple(map(_words, heads)), others)


# These say that a column is about someone or something other than the post.
_ELSEWHERE = _words(
    "user profile account author owner avatar reply quoted retweeted parent agency office contact",
    "email mail ip resolution closed close resolved internal private mailing billing",
)
_LATER = _words(
    "updated update modified edited edit last end ended closing due completed completion expiry",
    "expires expiration birth dob scraped crawled retrieved downloaded exported deleted joined",
    "duration elapsed spent response target expected next follow fixed repaired",
    "cierre fin final actualizacion modificacion nacimiento atualizacao nascimento naissance ende",
    "更新 終了 完了",
)
_MEASURES = _words("count id type code url link length lang language status")
_NOT_POSITION = (_ELSEWHERE - {"user"}) | _words("profile min max bbox accuracy precision error")

WHEN = _words(
    "date datetime timestamp dt dtg day when fecha data datum tarih tanggal tgl petsa ngày дата",
    "ημερομηνία تاريخ التاريخ दिनांक तारीख मिति তারিখ วันที่ 日付 日時 年月日 日期 날짜 일시 일자",
)
CLOCK = _words(
    "time hour clock hora horario heure uhrzeit zeit zeitstempel zeitpunkt ora orario tijd saat",
    "zaman waktu jam pukul oras giờ czas godzina время час ώρα الوقت وقت समय เวลา 時刻 時間 时间",
    "시간 시각 horodateur horodatage temporal carimbo タイムスタンプ",
)
# What the time is that of, best first: what was seen, its report, or the filling in of a form.
OCCASIONS = (
    _words(
        "incident event occurred occurrence observed observation damage inspection inspected visit",
        "assessment assessed survey taken begin incidente evento ocorrencia kejadian 発生",
    ),
    _words(
        "created creation reported report posted post published received requested opened open",
        "logged recorded sent call entry reporte registro signalement laporan 報告 受付",
    ),
    _words("start started"),
    _words("submitted submission uploaded upload today"),
)
DAMAGE = _words(
    "damage damages damaged daño daños dano danos dégâts dommages schaden danno danni hasar",
    "kerusakan pinsala 被害",
)
# What a number may be that of, if it is to be a row's id.
ROWS = _words(
    "report record post tweet status message case ticket incident event request service sr call",
    "submission response entry form survey inspection assessment observation unique global object",
    "instance meta complaint site structure building house property parcel row serial s sl",
    "reporte registro caso",
)
FILLERS = _words(
    "of the a an and or at in on for to your please de del la le du des da do der y e et und",
    "utc gmt local gps geo location point site position decimal degrees deg dd dms wgs main full",
    "coordinate coord geometry geom centroid map short brief additional other general text name",
    "loc was is did it what this",
)

TERMS = {
    "id": _terms(
        "id_str id source_id post_id tweet_id status_id message_id report_id record_id object_id "
        "uuid unique_key work_order work_order_id work_order_no work_order_number key",
        "id identifier identificador identifiant kimlik",
        "key uuid guid fid oid folio ticket ref reference referencia protocolo",
        "number no num nr nro numero nummer nomor номер 番号 编号 編號 번호",
    ),
    "title": _terms(
        "title incident_title complaint_type service_name request_type sr_type",
        "title headline subject summary título titre titel titolo başlık judul asunto assunto objet"
        " betreff заголовок тема tytuł عنوان タイトル 件名 标题 標題 제목",
        vetoes=_ELSEWHERE | _MEASURES - {"type"} | _words("job page group chat form survey file"),
    ),
    "text": _terms(
        "full_text text tweet_text post_text raw_content content message tweet post body texto "
        "texte",
        "text message msg sms selftext texto texte testo tekst teks metin mensaje mensagem"
        " messaggio nachricht bericht mesaj pesan mensahe contenido conteúdo contenu inhalt isi"
        " текст сообщение повідомлення treść النص الرسالة संदेश ข้อความ 本文 内容 內容 내용",
        vetoes=_ELSEWHERE | _MEASURES | _words("location address alt error"),
    ),
    "description": _terms(
        "caption description comment comments report details notes note",
        "description desc descr describe descriptor narrative caption happened story descripción"
        " descrição descrizione beschreibung omschrijving beschrijving açıklama deskripsi uraian"
        " keterangan paglalarawan relato opis описание опис περιγραφή الوصف وصف विवरण বিবরণ"
        " รายละเอียด 説明 状況 詳細 概要 描述 说明 情况 설명 상황",
        "details detail comment comments remark remarks observation observations findings detalle"
        " detalles detalhes comentario comentarios commentaire commentaires kommentar commento"
        " observación observaciones observação observações osservazioni remarque remarques"
        " bemerkung bemerkungen opmerkingen yorum komentar uwagi комментарий ملاحظات コメント",
        "notes note notas nota notizen notlar catatan примечание 備考 メモ 备注 비고",
        vetoes=_ELSEWHERE | _MEASURES | _words("location address episode status closure"),
    ),
    "category": _terms(
        "event_type typetext incident_type damage_type type_of_damage category problem issue",
        "problem issue category hazard categoría problema kategori 種別 种类",
        vetoes=_ELSEWHERE,
    ),
    "created_at": Terms(
        "created_at created_at_utc created_utc datetime datetime_utc timestamp timestamp_utc "
        "date_and_time post_date created created_time created_date created_on posted_at posted "
        "published_at published reported_at taken_at date_taken date_posted tweet_created_at date "
        "date_utc fecha datum",
        (WHEN | CLOCK | _words("valid").union(*OCCASIONS),),
        _ELSEWHERE | _LATER,
    ),
    "time": Terms("time time_utc time_of_day hora", (CLOCK,), _ELSEWHERE | _LATER),
    "timezone": _terms("timezone tz cz_timezone utc_offset zona_horaria"),
    "latitude": _terms(
        "latitude lat gps_latitude geo_lat location_latitude location_lat latitud point_y y",
        "latitude lat lattitude latitute latitud latitudine breite breitengrad breedtegraad enlem"
        " lintang szerokość vĩ широта πλάτος العرض अक्षांश ละติจูด 緯度 纬度 北緯 위도",
        "y northing",
        vetoes=_NOT_POSITION,
    ),
    "longitude": _terms(
        "longitude lon lng long gps_longitude geo_lon geo_lng location_longitude location_lon "
        "location_lng longitud point_x x",
        "longitude lon lng long longtitude longitute longitud longitudine länge laenge längengrad"
        " lengtegraad boylam bujur długość kinh долгота довгота μήκος الطول देशांतर ลองจิจูด 経度"
        " 经度 經度 東経 경도",
        "x easting",
        vetoes=_NOT_POSITION,
    ),
    "coordinates": _terms(
        "lat_lon lat_lng lat_long latitude_longitude lon_lat lng_lat long_lat wkt geometry geom "
        "coordinates coords gps",
        "coordinates coordinate coords geopoint geolocation gps wkt geometry geom coordenadas"
        " coordonnées koordinaten koordinat координаты 座標 坐标 좌표",
        vetoes=_NOT_POSITION,
    ),
    "radius_m": _terms(
        "radius_m location_radius_m accuracy_m",
        "accuracy precision radius uncertainty acc precisión precisão exactitud genauigkeit akurasi"
        " точность 精度",
        vetoes="vertical altitude alt elevation speed heading damage impact search model",
    ),
    "place": _terms(
        "place place_name address",
        "address addr dirección domicilio endereço adresse indirizzo adres alamat адрес العنوان"
        " पता ที่อยู่ 住所 所在地 地址 주소",
        "place location loc lugar ubicación localização lieu localisation emplacement ort standort"
        " luogo locatie yer konum lokasi lokasyon место الموقع स्थान 場所 地点 位置 장소 위치",
        "street where calle rua rue straße",
        vetoes=_ELSEWHERE | _MEASURES | _words("end cross intersection accuracy source method"),
    ),
    "town": _terms(
        "",
        "city town village locality municipality ciudad municipio localidad pueblo cidade ville"
        " commune stadt gemeinde città comune şehir ilçe kota desa город 市町村 市区町村 城市",
        "barangay borough community comunidad",
        vetoes=_ELSEWHERE | _MEASURES | _words("board council"),
    ),
    "region": _terms("state province region provincia provinsi prefecture 都道府県"),
    "photos": _terms(
        "photos photo photo_urls photo_url photo_paths photo_path photo_link images image "
        "image_urls image_url image_paths image_path image_link media_urls media_url media "
        "pictures picture attachments fotos foto filename file path",
        "photo photos photograph photographs image images img picture pictures pic pics media"
        " attachment attachments video videos foto fotos fotografía fotoğraf imagen imágenes imagem"
        " imagens immagine bild bilder resim gambar larawan zdjęcie фото صورة"
        " 写真 画像 照片 图片 사진",
        vetoes=_ELSEWHERE
        | _words("id signature firma logo icon banner thumb thumbnail preview credit source")
        | _words("license licence count mask expanded page"),
    ),
    "url": _terms("url post_url tweet_url permalink link permalink_url status_url enlace lien"),
    "author": _terms(
        "author username user_screen_name screen_name handle user author_id user_id reported_by "
        "submitted_by posted_by created_by inspected_by surveyed_by assessed_by from",
        "author username reporter sender creator submitter enumerator inspector surveyor assessor"
        " observer autor auteur usuario utilisateur yazar pelapor автор 投稿者 報告者 作者",
        vetoes=_words("reply quoted retweeted parent count followers url type location verified")
        | _words("description notes comments date time phone email"),
    ),
    "fema_grade": Terms("fema_grade", (_words("fema grade"), DAMAGE)),
    "severity": _terms(
        "severity",
        "severity severidad gravedad gravidade gravité sévérité schweregrad keparahan 程度",
    ),
}
GRADING = _words("level degree extent class category rating scale status overall nivel grado grau")
GRADING |= _words("niveau tingkat durumu classification")
LINKS = _words("url urls link links attachments enlace lien")
# Only posts of social media have these.
SOCIAL = _words(
    "tweet tweets retweet retweets retweeted hashtag hashtags likes followers subreddit screen",
    "favorites favourites reposts twitter instagram tiktok facebook shortcode",
)
EVERYDAY = FILLERS.union(ROWS, *OCCASIONS)
KNOWN = EVERYDAY.union(
    GRADING, LINKS, *(group for terms in TERMS.values() for group in terms.heads)
)
_SPELLED_OUT = KNOWN | _ELSEWHERE | _LATER | SOCIAL
_PARTS = sorted(filter(_UNSPACED.match, _SPELLED_OUT))


@lru_cache(4096)
def words_of(header: str) -> frozenset[str]:
    """Its words. `REPORTDATE` has two, and `発生日時` too. Numbers are left out."""
    return frozenset(word for token in tokens(header) for word in _parts(token))


def _parts(token: str) -> list[str]:
    if token in _SPELLED_OUT:
        return [token]
    if _UNSPACED.search(token):
        return [word for word in _PARTS if word in token] or [token]
    for cut in range(3, len(token) - 1):
        first, second = token[:cut], token[cut:]
        if first in _SPELLED_OUT and second in _SPELLED_OUT and (second[2:] or second == "id"):
            return [first, second]
    return [] if token.isdigit() else [token]
