"""Column names that announce personal data or a secret, in the main languages.

Words are written without accents, since names are compared without them.
"""

import re

from subtab_cli.words import fold, without_accents


def _words(*texts: str) -> frozenset[str]:
    return frozenset(fold(" ".join(texts)).split())


#: Words that mark a column of any type, wherever they stand in its name.
_SENSITIVE = _words(
    # Secrets.
    """apikey auth authorization bearer cookie credential credentials cvc cvv dsn jwt otp passcode
    passphrase pin pw pwd secret token clave senha segredo secreto sifre parola haslo heslo mdp""",
    # Names.
    """forename surname nickname apellido apellidos apelido cognome cognom prenom nachname vorname
    imie nazwisko prijmeni jmeno soyad soyadi soyisim etunimi sukunimi imya familiya фио имя""",
    # Contacts.
    """address fax imei ip mail mobile msisdn postal postcode tel zip zipcode adres adresa adresse
    anschrift celular cellulare cep correo courriel direccion domicilio endereco handy indirizzo
    morada movil plz portable strasse alamat osoite puhelin""",
    # Births and pay.
    """dob geb earnings income salary salaries wage wages compensation gaji lohn loon maas nomina
    palkka pensja mzda renda reddito ingreso ingresos revenu revenus oklad оклад доход""",
    # Numbers that identify a person.
    """aadhaar bsn cedula cnpj cpf curp dni guid iban mrn nhs nie nif nino nir pesel rfc rut ssn
    tckn uuid инн снилс""",
)
#: Stems that mark a column even inside a longer word, as in `Monatsgehalt` and `EMAILADDRESS`.
#: Chinese, Japanese and Korean have no breaks between words, so all of theirs are stems.
_SENSITIVE_STEMS = _words(
    """passw passport apikey accesskey privatekey secretkey contrasen kennwort motdepasse
    wachtwoord losenord пароль паспорт pasaport passeport passaport reisepass ausweis
    codicefiscale personnummer sozialversicherung securitesociale steuernummer kontonummer""",
    """firstname lastname fullname username familienname nachname vorname benutzername achternaam
    voornaam sobrenome efternamn fornamn etternavn fornavn efternavn фамили отчество прізвище""",
    "email phone telefon telefoon adress телефон адрес почта",
    """birth geburt geboorte naissance nacimiento nascimento nascita urodzen dogum рождени
    salar salair sueldo stipendi remunera retribuzion gehalt einkommen inkomen wynagrodzen
    зарплат""",
    """姓 名字 氏名 名前 电话 電話 手机 手機 携帯 地址 住址 住所 邮箱 郵箱 メール 生日 出生 生年月日
    工资 工資 薪 給与 給料 年収 收入 身份证 身分證 护照 密码 密碼 密钥 令牌 パスワード
    이름 성명 전화 주소 이메일 생년월일 급여 연봉 비밀번호 주민""",
    "اسم هاتف عنوان راتب ميلاد नाम फोन पता वेतन जन्म",
)
#: Words for a person. They mark text, and numbers if they stand alone or before `_NUMBERS`.
_PEOPLE = _words(
    """account acct actor addr alias applicant approver artist assigned assignee author beneficiary
    buyer by card cardholder client contact customer director doctor driver employee guest handle
    holder licence license login manager member name names nick operator owner pass passenger
    patient payee payer person physician player recipient rep reporter reviewer seller sender
    session street student teacher user""",
    """nom nombre nome naam navn namn nimi nama isim cliente empleado empregado funcionario paciente
    usuario persona pessoa salarie employe utilisateur personne kunde mitarbeiter benutzer
    dipendente paziente utente klant medewerker gebruiker klient pracownik musteri calisan
    клиент сотрудник пациент пользователь 客户 用户 员工 患者 顧客 社員 고객""",
)
_NUMBERS = _words("code id ids key no nr num number ref codigo numero nummer")
#: Words that make `customer_type` a category, though `customer` is a person.
_CATEGORIES = _words(
    "category class count country flag group kind level method plan role segment status tier type",
    "categoria categorie classe grupo tipo typ art",
)
#: A person and a number with no break between them, such as `customerid` and `Kundennummer`.
_PERSON_NUMBER = re.compile(f"({'|'.join(sorted(_PEOPLE))})n?({'|'.join(sorted(_NUMBERS))})")
_WORD_BREAK = r"[\0-@\[-`{-~]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"


def is_sensitive_name(name: str, *, text: bool) -> bool:
    """Whether a column of this name, which holds `text` or else numbers or dates, is sensitive.

    >>> [is_sensitive_name(name, text=True) for name in ("userName", "Dirección", "customer_type")]
    [True, True, False]
    """
    words = fold(re.sub(_WORD_BREAK, " ", without_accents(name))).split()
    if not words or words[-1] in _CATEGORIES:
        return False
    joined = "".join(words)
    if (
        words[-1] == "id"
        or not _SENSITIVE.isdisjoint(words)
        or any(stem in joined for stem in _SENSITIVE_STEMS)
        or any(map(_PERSON_NUMBER.fullmatch, words))
    ):
        return True
    person = not _PEOPLE.isdisjoint(words)
    if text:
        return person or words in (["first"], ["last"]) or "name" in words[-1]
    return person and (len(words) == 1 or words[-1] in _NUMBERS)
