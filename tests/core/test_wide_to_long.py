"""Wide to long puts each value in its own wave, whatever the columns' names and order."""

import random

import numpy as np
import pandas as pd
import pytest

from tierfit import InputError, prepare
from tierfit.tables.waves.suggestion import suggest_grid

STEMS = [
    "hba1c",
    "phq9",
    "gad7",
    "il6",
    "cd4",
    "b12",
    "sf36_pf",
    "bmi",
    "Score",
    "pressure",
    "größe",
]
# How a name is made, and the waves in the order of time, each with its value in the long table.
COUNTS = {str(k): k for k in range(1, 13)}
STYLES = [
    *(
        (pattern, COUNTS)
        for pattern in (
            *("{stem}_t{wave}", "t{wave}_{stem}", "T{wave}{stem}", "{stem}.w{wave}"),
            *("{stem} (wave {wave})", "{stem}_v{wave}_total", "{stem}_{wave}", "{stem}.{wave}"),
        )
    ),
    ("{stem}_t{wave}", {f"{k:02d}": k for k in range(12)}),
    *(
        (pattern, {str(k): k for k in (0, 3, 6, 12, 24, 120)})
        for pattern in ("{stem}_m{wave}", "{stem}_{wave}mo", "week{wave}_{stem}")
    ),
    *(
        (pattern, {str(k): k for k in (1998, 2000, 2009, 2010, 2021)})
        for pattern in ("{stem}_{wave}", "{wave}_{stem}", "{stem}_y{wave}")
    ),
    *(
        (pattern, {word: word for word in words.split()})
        for pattern in ("{stem}_{wave}", "{wave}_{stem}", "{stem}{wave}")
        for words in ("pre mid post fu", "base post fu1 fu2 fu10")
        if pattern != "{stem}{wave}" or words.startswith("pre")
    ),
    ("{stem}_{wave}", {word: word for word in ("baseline", "wk2", "wk10", "m6", "y1")}),
]
BYSTANDERS = [
    ["id"],
    ["id", "il8", "age", "school_id", "school_size"],
    ["id", *["q1", "q2", "q3", "q4"]],
]


class Study:
    """A wide table in which each value tells its own person, measure and wave."""

    def __init__(self, seed):
        self.random = draw = random.Random(seed)
        pattern, waves = STYLES[seed % len(STYLES)]
        kept = sorted(draw.sample(range(len(waves)), draw.randint(3, len(waves))))
        spellings = [list(waves)[at] for at in kept]
        self.occasions = [waves[spelling] for spelling in spellings]
        self.grid = {}
        for k, stem in enumerate(draw.sample(STEMS, draw.randint(1, 5))):
            gap = draw.randrange(len(kept)) if k and draw.random() < 0.5 else None
            self.grid[stem] = [
                None if at == gap else pattern.format(stem=stem, wave=spelling)
                for at, spelling in enumerate(spellings)
            ]
        columns = {name: [1, 2] for name in draw.choice(BYSTANDERS)}
        for k, names in enumerate(self.grid.values()):
            for at, name in enumerate(names):
                if name:
                    columns[name] = [self.value(person, k, at) for person in (1, 2)]
        self.wide = pd.DataFrame({name: columns[name] for name in self.shuffled(columns)})

    @staticmethod
    def value(person, measure, wave):
        return 1000 * measure + 10 * wave + person + 0.5

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def reshape(self, measures, **keys):
        return prepare(self.wide, [{"op": "wide_to_long", "measures": measures, **keys}]).table

    def check(self, long, occasions=None):
        """The values in each row belong to one wave: the row's own, where that is given."""
        waves = pd.DataFrame(
            {
                stem: (long[stem] - self.value(long.id, k, 0)) / 10
                for k, stem in enumerate(self.grid)
            }
        )
        assert (waves.nunique(axis=1) <= 1).all()
        for stem, names in self.grid.items():
            assert sorted(waves[stem].dropna()) == [
                at for at, n in enumerate(names) if n for _ in "12"
            ]
        if occasions:
            assert list(long.occasion) == [occasions[int(at)] for at in waves.max(axis=1)]


STUDIES = range(12 * len(STYLES))


def test_the_suggested_grid_is_the_right_one():
    for study in map(Study, STUDIES):
        waves, measures, _ = suggest_grid(list(study.wide))
        rows = [[cells.get(wave) for wave in waves] for cells in measures.values()]
        assert sorted(rows, key=str) == sorted(study.grid.values(), key=str), list(study.wide)
        study.check(study.reshape(study.grid, occasions=waves), study.occasions)


def test_columns_in_any_order_are_placed_by_their_names():
    for study in map(Study, STUDIES):
        measures = {stem: study.shuffled([*filter(None, row)]) for stem, row in study.grid.items()}
        study.check(study.reshape(measures, align="names"), study.occasions)


def test_columns_in_wrong_positions_are_refused():
    for study in map(Study, STUDIES):
        stem = study.random.choice(list(study.grid))
        moved = study.grid | {stem: study.shuffled(study.grid[stem])}
        if moved == study.grid:
            continue
        with pytest.raises(InputError, match="contradict their positions"):
            study.reshape(moved, occasions=study.occasions)
        if len(moved) > 1:
            with pytest.raises(InputError, match=r"contradict their positions|give the occasions"):
                study.reshape(moved)


def grid_of(names):
    waves, measures, others = suggest_grid(names.split())
    rows = {name: [cells.get(wave, "-") for wave in waves] for name, cells in measures.items()}
    return " ".join(waves), {name: " ".join(row) for name, row in rows.items()}, list(others)


@pytest.mark.parametrize(
    ("names", "waves", "rows", "others"),
    [
        (
            "id bmi_t1 bmi_t2 bmi_t4 hba1c_t1 hba1c_t3 hba1c_t4",
            "1 2 3 4",
            {"bmi": "bmi_t1 bmi_t2 - bmi_t4", "hba1c": "hba1c_t1 - hba1c_t3 hba1c_t4"},
            [],
        ),
        ("a1 a2 a4 b3 b1 b4", "1 2 3 4", {"a": "a1 a2 - a4", "b": "b1 - b3 b4"}, []),
        ("phq9_t1 phq9_t2 y2 y1", "1 2", {"phq9": "phq9_t1 phq9_t2", "y": "y1 y2"}, []),
        ("phq92 gad71 phq91 gad72", "1 2", {"phq9": "phq91 phq92", "gad7": "gad71 gad72"}, []),
        ("inc92 inc91 inc93", "91 92 93", {"inc": "inc91 inc92 inc93"}, []),
        ("t4_2 t3_1 t4_1 t3_2", "1 2", {"t4": "t4_1 t4_2", "t3": "t3_1 t3_2"}, []),
        ("t4_post t3_pre t4_pre", "pre post", {"t4": "t4_pre t4_post"}, []),
        ("posttest pretest", "pretest posttest", {"value": "pretest posttest"}, []),
        ("2020 2019 land", "2019 2020", {"value": "2019 2020"}, []),
        ("y_6 y_bl y_3", "bl 3 6", {"y": "y_bl y_3 y_6"}, []),
        ("y_1.5 y_-1 y_1", "-1 1 1.5", {"y": "y_-1 y_1 y_1.5"}, []),
        ("y_2020_03 y_2019_09", "2019_09 2020_03", {"y": "y_2019_09 y_2020_03"}, []),
        ("BMI_T2 t1_bmi bmi", "1 2", {"BMI": "t1_bmi BMI_T2"}, []),
        ("y y_2 y_3", "2 3", {"y_long": "y_2 y_3"}, []),
        # Items are not waves.
        ("y1 y2 q1 q2 q3", "1 2", {"y": "y1 y2"}, ["q"]),
        ("y1 y2 item1 item2", "1 2", {"y": "y1 y2"}, ["item"]),
        ("y1 y2 z1 z2 bdi1 bdi2 bdi3", "1 2", {"y": "y1 y2", "z": "z1 z2"}, ["bdi"]),
        ("phq1 phq2 phq3 phq_t1 phq_t2", "1 2", {"phq_long": "phq_t1 phq_t2"}, ["phq"]),
        ("y_t1 y_t2 y_t3 anx1 anx2", "1 2 3", {"y": "y_t1 y_t2 y_t3"}, ["anx"]),
        ("q1_t1 q2_t1 q3_t1 q1_t2 q1_t3", "1 2 3", {"q1": "q1_t1 q1_t2 q1_t3"}, []),
        ("q1_1 q2_1 q1_2 q2_2", "1 2", {"q1": "q1_1 q1_2", "q2": "q2_1 q2_2"}, []),
        ("pv1math pv2math il6 il8 y1 y2", "1 2", {"y": "y1 y2"}, ["pv_math", "il"]),
        # The names cannot tell.
        ("y1 y2 y3 anx1 anx2", "", {}, ["y", "anx"]),
        ("rt_left rt_right ok_right ok_left school_id school_size", "", {}, ["rt", "ok"]),
    ],
)
def test_suggestions(names, waves, rows, others):
    assert grid_of(names) == (waves, rows, others)


@pytest.mark.parametrize(
    ("names", "waves"),
    [
        ("y_pre y_post y_6m y_12m", "pre post 6m 12m"),
        ("y_pre y_wk4 y_post y_m6", "pre wk4 post m6"),
        ("y_pre y_6m y_12m y_post", "pre 6m 12m post"),
        ("y_post y_wk4 y_pre", "pre wk4 post"),
        ("pay96 pay98 pay00 pay02", "1996 1998 2000 2002"),
        ("cd4_00 cd4_12 cd4_24 cd4_96", "0 12 24 96"),
    ],
)
def test_follow_ups_and_two_digit_years_are_in_the_order_of_time(names, waves):
    assert grid_of(names)[0] == waves
    wide = pd.DataFrame([range(len(names.split()))], columns=names.split())
    step = {"op": "wide_to_long", "measures": {"m": names.split()}, "occasion": "wave"}
    long = prepare(wide, [step | {"align": "names"}]).table
    assert " ".join(str(wave).removesuffix(".0") for wave in long.wave) == waves


def test_measures_share_the_century_of_two_digit_years():
    _, rows, _ = grid_of("pay98 pay99 pay00 pay01 hours00 hours01")
    assert rows == {"pay": "pay98 pay99 pay00 pay01", "hours": "- - hours00 hours01"}
    assert reshaped(["a98 a99 a00"], occasions=[1998, 1999, 2000]) == ["a98 a99 a00"]


def reshaped(rows, **keys):
    """Each cell of the wide table holds its column's name."""
    measures = {
        f"m{k}": [None if name == "-" else name for name in row.split()]
        for k, row in enumerate(rows)
    }
    wide = pd.DataFrame({name: [name] for row in measures.values() for name in row if name})
    long = prepare(wide, [{"op": "wide_to_long", "measures": measures, **keys}]).table
    return [" ".join("-" if pd.isna(name) else name for name in long[m]) for m in measures]


@pytest.mark.parametrize(
    ("rows", "occasions", "cause"),
    [
        (
            ["a_t1 a_t2 a_t4", "hba1c_t1 hba1c_t3 hba1c_t4"],
            None,
            "'hba1c_t3' is put in the wave of",
        ),
        (["a_t1 a_t2 a_t3", "b_t1 b_t3 -"], None, "'b_t3' is put in the wave of 'a_t2'"),
        (["a_t1 a_t2", "b_t3 b_t4"], None, "'b_t3'"),
        (["a_t1 a_t2", "crp_t2 -"], None, "'crp_t2'"),
        (["phq91 phq92 phq94", "gad71 gad73 gad74"], None, "'gad73'"),
        (["a_t1 a_t2", "weight_t2 mass_t1"], None, "'weight_t2'"),
        (["a_pre a_post", "b_base b_fu"], None, "'b_fu'"),
        (
            ["a_left a_right", "b_right b_left"],
            None,
            "'b_right' is not put in the wave of 'a_right'",
        ),
        (["aleft aright", "bright bleft"], None, "'bright'"),
        (["a_t1 a_t2", "b2020 b2019"], None, "the earlier 'b2019' with the later 'a_t2'"),
        (["a1 a10 a2"], [0, 6, 12], "'a10' is put with occasion '6'"),
        (["a_m3 a_base a_m6"], [0, 3, 6], "'a_m3'"),
        (["a_post a_pre"], ["before", "after"], "'a_post'"),
        (["a1 a2 a4 -"], [1, 2, 3, 4], "'a4'"),
    ],
)
def test_a_contradiction_is_refused_unless_it_is_meant(rows, occasions, cause):
    with pytest.raises(InputError, match=cause):
        reshaped(rows, occasions=occasions)
    assert reshaped(rows, occasions=occasions, align="position") == rows


@pytest.mark.parametrize(
    ("rows", "occasions"),
    [
        (["a1 a2 a3", "b1 - b3"], [0, 1, 2]),
        (["a3 a1 a2", "b3 b1 b2"], None),
        (["a_t1 a_t2 a_t3", "b2019 b2020 b2021", "c_pre c_mid c_post"], None),
        (["a_t1 a_t2", "b_m0 b_m6"], None),
        (["a_pre a_post", "b_baseline b_end"], None),
        (["a_pre a_post a_m3"], [0, 1, 2]),
        (["a_spring a_fall"], [1, 2]),
        (["a1 a2", "il6 -", "- age"], None),
        (["v112 v245", "v113 v246"], None),
        (["y2 y3", "y1 y2"], None),
        (["y_husband y_wife", "y_wife y_husband"], None),
        (["y1 y2", "y0 y0"], None),
    ],
)
def test_positions_hold_where_the_names_allow_them(rows, occasions):
    assert reshaped(rows, occasions=occasions) == rows


def test_names_that_do_not_tell_cannot_place_columns():
    with pytest.raises(InputError, match="'m0' do not say to which occasions"):
        reshaped(["a_t1 a_t2", "b2019 b2020"], align="names")
    with pytest.raises(InputError, match="give 3 occasions"):
        reshaped(["a_t1 a_t2", "b_t1 b_t3"], align="names", occasions=[1, 2])


def test_the_widest_table_gets_its_grid():
    names = [f"m{k}x_t{wave}" for k in range(100) for wave in np.arange(50)]
    waves, measures, _ = suggest_grid(names)
    assert (len(waves), len(measures)) == (50, 100)
