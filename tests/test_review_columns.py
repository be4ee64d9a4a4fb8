"""The columns taken from the layouts of real tools. The contents are invented."""

import csv

import pytest
from conftest import cli

from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError

CELLS = {
    "text": [
        "The room was clean and the bed was comfortable.",
        "Staff were rude, and we waited an hour to check in",
        "Good",
        "Breakfast was delicious but the wifi was slow all week.",
        "",
        "I would not come here again, as the shower was broken.",
    ],
    "liked": ["Location", "Friendly staff", "", "Everything", "The view from the top floor", "No Positive"],
    "disliked": ["Nothing", "Noise", "Wifi", "", "No Negative", "Parking"],
    "more": ["", "Please fix the lift", "none", "More plugs by the bed would help us a lot", "", "Dirty carpet"],
    "title": ["Great stay", "Never again", "Five Stars", "Nice but noisy", "Meh", "Disappointing"],
    "reply": [
        "Glad you liked it, come again soon!",
        "",
        "We have fixed the lift since then.",
        "",
        "",
        "Sorry about it.",
    ],
    "thanks": ["Dear Ann, thank you for your kind review.", "We are sorry to hear of the noise.", "", "", "", ""],
    "place": ["Best Western Plus on the Park"] * 3 + ["Great Wolf Lodge"] * 3,
    "product": [f"Portable and Durable Speaker with Clear Sound, {n} Watts" for n in range(6)],
    "blurb": ["A charming hotel with spacious rooms and a lovely garden."] * 3 + ["Modern rooms near the sea."] * 3,
    "name": ["Ann Lee", "Bo Li", "Cy van der Berg", "Di", "Ed O'Neil", "Flo Best"],
    "address": [f"{n} Rue de la Paix 2nd arr 75002 Paris France" for n in range(6)],
    "tags": [f"[' Leisure trip ', ' Stayed {n} nights ']" for n in range(6)],
    "url": [f"https://example.com/a-great-hotel/the-review-{n}" for n in range(6)],
    "choice": ["Very satisfied", "Not at all likely", "Somewhat dissatisfied", "Neutral", "Very good", "Poor"],
    "option": ["From a friend", "Search engine", "From a friend", "On the radio", "From a friend", "Social media"],
    "label": ["Positive", "Negative"] * 3,
    "id": [f"a1b2c{n}" for n in range(6)],
    "same": ["AVwc252WIN2L1WUfpqLP"] * 6,
    "n": ["0", "12", "3", "0", "1", "7"],
    "stars": ["5", "1", "4", "3", "2", "2"],
    "mean": ["4.2"] * 6,
    "date": [f"2024-0{n + 1}-15 10:00:00" for n in range(6)],
    "us": [f"{n + 1}/15/2024" for n in range(6)],
    "unix": [str(1705312800 + n * 999_999) for n in range(6)],
    "ago": ["a week ago", "3 months ago"] * 3,
    "": [""] * 6,
}
LAYOUTS = {
    # Each column is NAME=CELLS. * marks the text, @ the date, + the rating and # the id.
    "booking, public data": "Hotel_Address=address|@Review_Date=us|Average_Score=mean|Hotel_Name=place"
    "|*Negative_Review=disliked|Review_Total_Negative_Word_Counts=n|*Positive_Review=liked|+Reviewer_Score=stars"
    "|Tags=tags|days_since_review=n",
    "booking, scraped": "#id=id|userName=name|roomInfo=blurb|checkInDate=date|@reviewDate=date|*reviewTitle=title"
    "|+rating=stars|*likedText=liked|*dislikedText=disliked|propertyResponse=reply|hotelRatingLabel=choice",
    "booking, flattened": "*reviewTextParts/Liked=liked|*reviewTextParts/Disliked=disliked|stayDate=date|@date=date",
    "hotel system": "*reviewer_comment_positive=liked|*reviewer_comment_negative=disliked|hotelier_comment=reply",
    "datafiniti": "id=same|dateAdded=date|address=address|name=place|@reviews.date=date|reviews.dateSeen=date"
    "|+reviews.rating=stars|reviews.sourceURLs=url|*reviews.text=text|*reviews.title=title|reviews.username=name",
    "maps, apify": "title=place|description=blurb|totalScore=mean|#reviewId=id|*text=text|*textTranslated=more"
    "|publishAt=ago|@publishedAtDate=date|responseFromOwnerDate=date|responseFromOwnerText=reply|+stars=stars|rating=",
    "maps, outscraper": "name=place|reviews_link=url|reviews=n|rating=mean|reviews_id=same|#review_id=id"
    "|author_title=name|*review_text=text|owner_answer=reply|owner_answer_timestamp=unix|+review_rating=stars"
    "|@review_timestamp=unix|review_likes=n",
    "maps, rough dates": "*caption=text|@relative_date=ago|retrieval_date=date|username=name|n_review_user=n",
    "play console": "Package Name=same|App Version Code=n|@Review Submit Date and Time=date"
    "|Review Last Update Date and Time=date|+Star Rating=stars|Review Title=|*Review Text=text"
    "|Developer Reply Date and Time=date|Developer Reply Text=reply|#Review Link=url",
    "play, scraped": "#reviewId=id|*content=text|+score=stars|thumbsUpCount=n|reviewCreatedVersion=mean|@at=date"
    "|replyContent=reply|repliedAt=date",
    "app store": "@date=date|*review=text|+rating=stars|*title=title|userName=name|developerResponse=reply",
    "amazon 2014": "reviewerID=id|reviewerName=name|*reviewText=text|+overall=stars"
    "|*summary=title|@unixReviewTime=unix",
    "amazon us": "#review_id=id|product_title=product|+star_rating=stars|*review_headline=title|*review_body=text",
    "amazon books": "Title=product|+review/score=stars|@review/time=unix|*review/summary=title|*review/text=text",
    "amazon sales": "product_name=product|about_product=blurb|*review_content=text|rating_count=n",
    "products": "title=product|description=blurb|*review=text",
    "alexa": "+rating=stars|variation=place|*verified_reviews=text|feedback=n",
    "yelp": "#review_id=id|user_id=id|+stars=stars|useful=n|*text=text|@date=date",
    "airbnb": "listing_id=same|#id=id|@date=date|reviewer_name=name|*comments=text",
    "airbnb host": "*public_review=text|*private_feedback=more|host_response=reply"
    "|+overall_rating=stars|value_rating=n",
    "glassdoor": "firm=place|@date_review=date|job_title=name|+overall_rating=stars|work_life_balance=stars"
    "|*headline=title|*pros=liked|*cons=disliked|*advice_to_management=more",
    "trustpilot, scraped": "*title=title|*description=text|+rating=stars|Date of experience=date|@Published=date",
    "zendesk": "#Id=id|Requester=name|*Subject=title|*Description=text|Tags=tags|@Created at=date|Solved at=date",
    "zendesk csat": "#Ticket ID=id|Satisfaction=choice|*Satisfaction comment=text|Agent comment=reply",
    "google forms": "@Timestamp=us|What is your name?=name|How satisfied were you?=choice"
    "|How did you hear of us?=option"
    "|+Overall, how would you rate us?=stars|*What did you think of our host?=text|*What could we do better?=more",
    "likert statements": "@Timestamp=us|The staff were friendly=choice|The room was clean=choice|*Any comments=text",
    "short answers": "*What did you like?=liked|*What did you dislike?=disliked|Where are you from?=name",
    "g2": "*What do you like best?=text|*What do you dislike?=more|*Review title=title",
    "nps": "+NPS=stars|*Reason for score=text|@Response date=date",
    "a label beside the text": "feedback=label|*words=text",
    "a script's copies": "*review=text|cleaned_review=more|review_copy=text|sentiment=label",
    "a bare response": "*review=text|response=reply",
    "a survey's response": "#id=id|*response=text",
    "a reply by its words": "*details=text|comment=thanks",
    "several comments": "*Food comments=text|*Location comments=more|Comment location=address",
    "sides by other names": "*What went well=liked|*Even better if=more|*Lowlights=text|Hotel highlights=blurb",
    "a complaints log": "*Complaint=text|Resolution comments=reply|Follow-up comments=more|ai_summary=title",
    "wrapped fields": "*node.body=text|+node.rating=stars|dates.experiencedDate=date|@dates.publishedDate=date",
    "a survey's time": "*Comment=text|@Response Timestamp=date",
    "a longer name": "Food rating=stars|+Product Rating=stars|*Feedback=text",
    "a question": "How satisfied were you with the lift?=stars|+How was your visit today?=stars|*Comments=text",
    "an index": "=n|*text=text",
    "other languages": "@Datum=date|Name=name|*Bewertung=text",
}


def write(path, layout):
    columns = [column.partition("=")[::2] for column in layout.split("|")]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(zip(*([name.lstrip("*@+#"), *CELLS[cells]] for name, cells in columns)))
    return {mark: [name[1:] for name, _ in columns if name.startswith(mark)] for mark in "*@+#"}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_columns_of_real_layouts(tmp_path, tool):
    expected = write(tmp_path / "a.csv", LAYOUTS[tool])
    file = ReviewTable(tmp_path / "a.csv")
    others = {"@": file.date_column, "+": file.rating_column, "#": file.id_column}
    assert {"*": file.text_columns} | {mark: [name] if name else [] for mark, name in others.items()} == expected
    assert [review.repeat for review in file] == [False] * 6


@pytest.mark.parametrize(
    "layout",
    [
        "first=text|second=more",
        "comments=|details=text",
        "review_content=text|comment_content=reply",
        "Feedback=text|Staff comments=reply",
        "Review=text|Restaurant comment=reply",
        "rating=stars|owner_reply=reply",
        "rating=stars|response=thanks",
        "product_description=blurb|url=url",
    ],
)
def test_in_doubt_it_refuses_and_names_the_columns(tmp_path, layout):
    write(tmp_path / "a.csv", layout)
    with pytest.raises(PromptasteError, match=f"Cannot tell which.*'{layout.partition('=')[0]}'"):
        ReviewTable(tmp_path / "a.csv")


def test_a_choice_is_explained(tmp_path):
    write(tmp_path / "a.csv", "first=text|second=more|owner_reply=reply|stars=stars")
    first, _, reply, stars = cli("columns", tmp_path / "a.csv").stdout.splitlines()
    assert first.startswith("'first' scores 9 as text: holds prose (+3); ")
    assert "is named as someone else's words (-100)" in reply and "11.5 as rating" in stars


def test_joined_exports_whose_ids_start_again_hold_no_repeats(tmp_path):
    rows = [f"{number},Export {size} says {number}" for size in (500, 200) for number in range(1, size + 1)]
    (tmp_path / "a.csv").write_text("\n".join(["review_id,text", *rows, rows[3]]))
    assert [review.row for review in ReviewTable(tmp_path / "a.csv") if review.repeat] == [701]


def test_utf_16_with_no_mark_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("review\nThe bed was awful\n", "utf-16-le")
    with pytest.raises(PromptasteError, match="Save it as UTF-8"):
        ReviewTable(tmp_path / "a.csv")


def test_prose_that_is_not_read_is_named(tmp_path):
    write(tmp_path / "a.csv", "review=text|notes=more|reply=reply|link=url|name=name")
    assert ReviewTable(tmp_path / "a.csv").other_prose == ["notes", "reply"]
    assert ReviewTable(tmp_path / "a.csv", ["notes"]).other_prose == ["review", "reply"]


def test_a_column_that_is_filled_only_far_down_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("pros,cons\n" + "The view was great,\n" * 3000 + ",The bed was awful\n")
    assert ReviewTable(tmp_path / "a.csv").text_columns == ["pros", "cons"]


def test_a_title_that_only_opens_the_review_is_not_read_twice(tmp_path):
    rows = ["Review Title,Review Content", "The bed was awful and\u2026,The bed was awful and small", "Bad bar,Far out"]
    (tmp_path / "a.csv").write_text("\n".join(rows), encoding="utf-8")
    texts = [list(review.texts.values()) for review in ReviewTable(tmp_path / "a.csv")]
    assert texts == [["", "The bed was awful and small"], ["Bad bar", "Far out"]]


LONG = "The room was clean and the bed was comfortable but the wifi was slow all week and nobody came to mend it"


@pytest.mark.parametrize(
    ("rows", "repeats"),
    [
        (["review_id,text", "r1,Nice bed", "r2,Nice bed", "r1,Nice  bed", "r1,Bad bar"], [3]),
        (["review_id,text", "1,Nice bed", "2,Bad bar", "1,Big pool", "2,Rude staff"], []),
        (["review_id,text", "1.1E+18,Nice bed", "1.1E+18,Bad bar", "N/A,Big pool", "N/A,Rude staff"], []),
        (["id,page,text", "1,a,Nice bed", "2,a,Bad bar", "3,a,Bad bar", "1,b,Nice bed", "2,b,Big pool"], [4]),
        (["id,text", "h,Nice bed", "h,Nice bed", "h,Bad bar", "h,Big pool"], []),
        (["who,text", "a,Nice bed", "a,Nice bed", f"a,{LONG}", f"b,{LONG}", f"a,{LONG}"], [4, 5]),
        (["id,text", f"1,{LONG}", f"2,{LONG.upper()}!", f"3,{LONG} at all"], [2]),
        (["author,date,text", "a,2024-01-15,Nice bed", "b,2024-01-15,Nice bed", "a,2024-01-15,Nice bed"], [3]),
        (["n,user,date,text", "1,a,2024-01-15 10:40,Nice bed", "2,a,2024-01-15 10:40,Nice bed"], [2]),
        (["author,date,text", "Anonymous,2024-01-15,Nice bed", "Anonymous,2024-01-15,Nice bed"], []),
        (["author,date,item,text", "a,2024-01-15,x,Nice bed", "a,2024-01-15,y,Nice bed"], []),
    ],
)
def test_repeats(tmp_path, rows, repeats):
    (tmp_path / "a.csv").write_text("\n".join(rows))
    assert [review.row for review in ReviewTable(tmp_path / "a.csv") if review.repeat] == repeats
