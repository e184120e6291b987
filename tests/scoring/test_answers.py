import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.scoring.answers import choices_in, same, tidy, unified
from rebut.scoring.ballots import declared_answer

CAPITAL = choices_in("Capital of France?\nA. London\nB. Paris\nC. None of the above")


@pytest.mark.parametrize(
    ("plain", "spellings"),
    [
        (
            "1000",
            ["1,000", "$1000.00", "1 000", "１０００", "1k", "**1000**.", "1000 duck eggs", r"\boxed{1,000}"],
        ),
        ("18", ["9 * 2 = 18", "Janet makes $18 every day", "about $18", r"$\$18$", "+18", "18 dollars"]),
        ("0.5", ["1/2", ".50", "0,5", r"\frac{1}{2}", "½"]),
        ("-3", ["−3", "–3", "-$3", "$-3.0", "negative 3", "The result is minus 3", "\x1b[1m-3\x1b[0m"]),
        ("36", ["3 dozen", "36 (3 x 12)", "36 because 3 * 12 = 36"]),
        ("1500000", ["1.5 million", "$1.5M", "1.5 mn", "1.5 millions", "15 lakh", "$1,500,000"]),
        ("1234.5", ["1.234,5", "1 234,5", "1234,50", "1.2345E+03"]),
        ("0.125", ["0,125", "1.25e-1"]),
        ("1/3", ["2/6"]),
        ("10%", ["10 percent", "10 per cent"]),
        ("3", ["Three"]),
        ("2 weeks", ["2 Weeks", "2.0 week"]),
        ("B", ["(B)", "b", "B)", "[b]", "Option B", "(B) Paris", "B."]),
        ("yes", ["Yes", "YES, because it scales"]),
    ],
)
def test_equal_answers_get_one_spelling(plain, spellings):
    assert [tidy(spelling) for spelling in spellings] == [plain] * len(spellings)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1.5", "15"),
        ("3", "-3"),
        ("1.5 million", "1.5 billion"),
        ("2 weeks", "2 months"),
        ("Postgres 16", "MySQL 16"),
        ("It is more than 5", "5"),
        ("5 or 6", "5"),
        ("3²", "32"),
        ("1½", "5.5"),
        ("3D", "3"),
        ("2 thirds", "2"),
        ("12 degrees below zero", "12"),
        ("5 minus 3", "-3"),
        ("5 pm", "5 am"),
        ("12 March", "12 April"),
        ("It ends on 3 jun", "3"),
        ("44 BC", "44 AD"),
        ("5 millimetres", "5 cm"),
        ("J. K. Rowling", "J"),
        ("C++", "C"),
        ("1e6", "1"),
        ("$5M", "$5"),
        ("$50", "50 cents"),
        ("x = 3, y = 4", "x = 5, y = 4"),
        ("(3,4)", "3.4"),
    ],
)
def test_different_answers_stay_apart(one, other):
    assert tidy(one) and tidy(other) and not same(tidy(one), tidy(other))


def test_a_bare_number_joins_its_measure_and_words_ignore_case():
    answers = ["2", "2 weeks", None, "Paris", "PARIS", "true", "yes"]
    assert unified(answers) == ["2 weeks", "2 weeks", None, "Paris", "Paris", "true", "true"]
    assert unified(["2", "2 weeks", "2 months"]) == ["2", "2 weeks", "2 months"]
    assert tidy("3.10", {"A": "3.1", "B": "3.10"}) == "B"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("16 - 7 = 9.\nANSWER: 18", "18"),
        ("So it is nine. **Answer：** $18.00", "18"),
        ("## Final answer:\n\n18", "18"),
        ("She earns that much, so ANSWER: 18", "18"),
        ("Therefore, the answer is 18.", "18"),
        ("Work.\n#### 18", "18"),
        (r"Thus $\boxed{18}$.", "18"),
        ('```json\n{"reasoning": "…", "answer": 18}\n```', "18"),
        ("18", "18"),
        ("ANSWER: 18\nThe answer is correct.", "18"),
        ("ANSWER: 18\nNote: the answer is in dollars.", "18"),
        ("The final answer is:\n$$\n\\boxed{18}\n$$", "18"),
        ("Answer: Let me think.\nSo we get \\boxed{18}", "18"),
        ("My previous answer was wrong; the final answer is 18.", "18"),
        ("I agree with both peers: ANSWER: 18", "18"),
        ("Now, we have our answer: 18", "18"),
        ("Peer 1 forgot the muffins, so the answer is 18.", "18"),
        ("Nine are left. Therefore, she makes $18.50 a day.", "18.5"),
        ("So 9 eggs bring in 18.", None),
        ("That agent says point 1.", None),
        ("If the answer is 20, the eggs do not add up.", None),
        ("ANSWER: 20\nWait, that ignores the muffins.\nANSWER: 18", "18"),
        ("ANSWER: 18\nPeer 1 wrote ANSWER: 20, which is wrong.", "18"),
        ("ANSWER: 18\n> ANSWER: 20", "18"),
        ("ANSWER: 18\nPeer 2 said:\nANSWER: 20", "18"),
        ('ANSWER: 18 [S1.2: "she sells 9 eggs"]', "18"),
        ("ANSWER: 18\nPeer 2 ended with ANSWER: 20, which is wrong.", "18"),
        ("ANSWER: 18\nThe others are far off with ANSWER: 20", "18"),
        ("ANSWER: 18\nPeer 2's last line:\nANSWER: 20", "18"),
        ("Peer 1 concluded ANSWER: 20. That is wrong, and my answer is 18.", "18"),
        ("Peer 1 said 20, but I got:\nANSWER: 18", "18"),
        ("Peer 1 was right. ANSWER: 18", "18"),
        ("Multiplying the two gives:\nANSWER: 18", "18"),
        ("The total was nine eggs:\nANSWER: 18", "18"),
        ("(B) ANSWER: B", "B"),
        ("### Answer\nFirst, add the eggs.\nThat makes 18.\nSo the answer is 18.", "18"),
        ("Initial answer: 12\nAfter reading the others, final answer: 18", "18"),
        ("ANSWER: 12\nWait, after reading the peers, ANSWER: 18", "18"),
        ('ANSWER: B\nFor example the API returns {"answer": "yes"}', "B"),
        ("So they had 18 apples:\nANSWER: 18", "18"),
        ("B has the highest value:\nANSWER: B", "B"),
        ("Peer 2 has it right, ANSWER: 18", "18"),
        ("The question says each, ANSWER: 18", "18"),
        ("ANSWER: 18\nThe first peer gave:\nANSWER: 12", "18"),
        ("ANSWER: 18\nPeer 1 wrote the following in its last turn:\nANSWER: 12", "18"),
        ("The correct choice is B:\nANSWER: B", "B"),
        ("Option A reached the target:\nANSWER: A", "A"),
        ("The memo says the copy runs at 50 GB an hour, which gives:\nANSWER: 8", "8"),
        ("ANSWER: 18\nI disagree with Peer 2's ANSWER: 12.", "18"),
        ("ANSWER: 18\nPeer 1 wrote, ANSWER: 12", "18"),
        ("ANSWER: 18\nPeer 1:\nANSWER: 12", "18"),
        ("ANSWER: 18\nI see Peer 2 said:\nANSWER: 20", "18"),
        ("I agree with what Peer 2 said:\nANSWER: 18", "18"),
        ("ANSWER: 18\nI reject their ANSWER: 20", "18"),
        ('First try: {"answer": 20}\nThat was wrong.\nANSWER: \\boxed{18}', "18"),
        ('My answer is 18.\nPeer 1 wrote:\n{"answer": 12}', "18"),
        ("Nine eggs.\n### Final Answer\n18\nThe peers agree.", "18"),
        ("### Answer\nFirst, add the 9 eggs.\nThen stop.", None),
        ("A quick sum gives:\nANSWER: 18", "18"),
        ("The last step gives ANSWER: 18", "18"),
        ('ANSWER: 18\nPeer 1 sent {"answer": 20}', "18"),
        ('Here it is:\n```json\n{"answer": 18}\n```', "18"),
        ('Peer 1 sent {"answer": 20}. Mine: {"Answer": "18"}', "18"),
        *((f"So.\n{marker} 18", "18") for marker in ("*Answer*:", "*Answer:*", "_Answer_:", "`ANSWER`:")),
        *((f"So.\n{marker}\n18", "18") for marker in ("## Answer", "**Final Answer**", "<b>ANSWER:</b>")),
        ("So.\nＡＮＳＷＥＲ：１８", "18"),
        ("Peer 1 arrived at ANSWER: 20", None),
        ("Peer 1 says the answer is 20.", None),
        ("The answer is not 20.", None),
        ("There are 16 eggs, of which she sells 9.", None),
        ("ANSWER: I don't know", None),
        ("ANSWER: <number>", None),
        ("ANSWER:", None),
        ("ANSWER: #DIV/0!", None),
        ('{"answer": null}', None),
        ("Hmm.", None),
    ],
)
def test_only_a_declared_answer_of_its_own_counts(reply, answer):
    assert declared_answer(reply) == answer


@pytest.mark.parametrize(
    ("said", "letter"),
    [
        ("paris", "B"),
        ("B. Paris", "B"),
        ("b - Paris", "B"),
        ("None of the above", "C"),
        ("D", None),
        ("A, C", None),
        ("Rome", None),
    ],
)
def test_a_listed_choice_is_its_letter(said, letter):
    assert declared_answer(f"ANSWER: {said}", CAPITAL) == letter


def test_choices_are_found_in_a_line_but_not_in_prose():
    assert choices_in("Which? (a) 1,000, (b) 20 or (c) 3?") == {"A": "1,000", "B": "20", "C": "3"}
    assert choices_in("We tried plan A. It failed, as did plan B. How many plans failed?") == {}
    assert choices_in("Store A: 5 apples. Store B: 7 apples. How many in all?") == {}
    assert choices_in("Train A) leaves at 5.") == {}


@given(st.text("0123456789.,/-$% kAb()=\\{}²½:\n", max_size=30) | st.text(max_size=30))
def test_any_text_is_read_and_a_number_in_it_keeps_its_spelling(text):
    answer = declared_answer(f"ANSWER: {text}")
    assert not re.fullmatch(r"-?[0-9./]+", answer or "") or tidy(answer) == answer


@given(st.decimals(-(10**12), 10**12, places=2))
def test_a_number_matches_itself_however_it_is_written(number):
    assert tidy(f"${number:,.2f}") == tidy(f"{number:.4f}") is not None
