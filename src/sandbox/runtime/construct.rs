//! Evaluates `VALUE`, `NEW`, `COND` and the other constructor expressions.

use std::rc::Rc;

use super::data::{Kind, Place, Type, Typed, Value, convert, convert_exactly};
use super::scope::Env;
use super::{Abort, Machine, Outcome, fault, unsupported};
use crate::sandbox::syntax::*;

/// What one pass of a `FOR` loop does.
type LoopBody<'a> = &'a mut dyn FnMut(&Env) -> Outcome<()>;

impl Machine {
    pub(super) fn construct(&self, env: &Env, constructor: &Constructor, target: Option<&Rc<Type>>) -> Outcome<Typed> {
        let outer = env;
        let env = &self.with_helpers(env, &constructor.lets)?;

        // A table expression's `#` is always its row's type.
        let is_inferred = constructor.spec.is_none() && !matches!(constructor.form, Form::Lookup { .. });
        let target = if is_inferred { target } else { None };
        let ty = match target {
            Some(target) => target.clone(),
            None if constructor.spec.is_none() && matches!(constructor.form, Form::Ref(_)) => Type::any(),
            None => self.constructed_type(outer, constructor)?,
        };

        let value = match &constructor.form {
            Form::Value(contents) => self.fill(env, &ty, contents, &[])?,
            Form::New(contents) => self.create(env, &ty, contents)?,
            Form::Ref(operand) => Typed::reference_to(self.place(env, operand)?),
            Form::Conv(operand) => return self.convert_operand(env, operand, &ty),
            Form::Exact(operand) => {
                let precise = Type::anonymous(Kind::Decfloat(34));
                let value = self.evaluate(env, operand, self.is_calculation(env, operand).then_some(&precise))?;
                convert_exactly(value, &ty)?
            }
            Form::Cast(operand) => cast(self.evaluate(env, operand, None)?, &ty)?,
            Form::Cond { operand, branches, otherwise } => {
                match self.choose(env, operand.as_ref(), branches)?.or(otherwise.as_ref()) {
                    Some(result) => self.evaluate_as(env, result, &ty)?,
                    None => ty.initial(),
                }
            }
            Form::Lookup { row, default, by_reference } => match (self.place(env, row), default) {
                (Ok(row), _) if *by_reference => Typed::reference_to(row),
                (Ok(row), _) => row.get()?,
                (Err(Abort::System("CX_SY_ITAB_LINE_NOT_FOUND", _)), Some(default)) => {
                    self.evaluate_as(env, default, &ty)?
                }
                (Err(Abort::System("CX_SY_ITAB_LINE_NOT_FOUND", _)), None) => ty.initial(),
                (Err(abort), _) => return Err(abort),
            },
            Form::Reduce { start, loops, next } => self.reduce(env, start, loops, next)?,
            Form::Corresponding { base, source, mapping } => {
                let start = match base {
                    Some(base) => self.evaluate_as(env, base, &ty)?,
                    None => ty.initial(),
                };
                self.corresponding(env, &ty, start, source, mapping)?
            }
            Form::Filter { rows, is_except, filter_table } => {
                self.filter(env, rows, *is_except, filter_table.as_ref())?
            }
        };
        convert(value, &ty)
    }

    /// The result of `REDUCE` is the first variable of its `INIT`.
    fn reduce(&self, env: &Env, start: &[(Name, Expr)], loops: &[For], next: &[(Expr, Expr)]) -> Outcome<Typed> {
        let env = self.with_helpers(env, start)?;
        self.iterate(&env, loops, &mut |env| {
            for (target, value) in next {
                self.assign(env, target, value)?;
            }
            Ok(())
        })?;
        self.variable(&env, &start[0].0)?.assigned()?.get()
    }

    fn corresponding(&self, env: &Env, ty: &Type, start: Typed, source: &Expr, mapping: &Mapping) -> Outcome<Typed> {
        let source =
            if ty.is_table() { self.table_place(env, source)?.get()? } else { self.evaluate(env, source, None)? };
        let result = Place::new(start);
        self.move_corresponding(&source, &result, mapping, true)?;
        result.get()
    }

    /// `CONV` to an enumeration's base type gives the value, where an assignment would give the name.
    fn convert_operand(&self, env: &Env, operand: &Expr, ty: &Rc<Type>) -> Outcome<Typed> {
        if self.is_calculation(env, operand) {
            return self.evaluate_as(env, operand, ty);
        }
        let value = self.evaluate(env, operand, Some(ty))?;
        match &value.ty.kind {
            Kind::Enum(enumeration) if enumeration.base == *ty => Ok(Typed { ty: ty.clone(), value: value.value }),
            _ => convert(value, ty),
        }
    }

    /// Adds the variables of `LET` or `INIT` to what an expression can see.
    pub(super) fn with_helpers(&self, env: &Env, helpers: &[(Name, Expr)]) -> Outcome<Env> {
        let mut env = env.clone();
        for (name, expr) in helpers {
            let place = if name.starts_with('<') {
                self.place(&env, expr)?
            } else if let Ok(ty) = self.type_of(&env, expr)
                && self.is_calculation(&env, expr)
            {
                Place::new(self.evaluate_as(&env, expr, &ty)?)
            } else {
                Place::new(self.evaluate(&env, expr, None)?)
            };
            env = env.with_helper(name, place);
        }
        Ok(env)
    }

    /// The result of the first branch that applies. `SWITCH` has an operand, and `COND` has none.
    fn choose<'a>(
        &self,
        env: &Env,
        operand: Option<&Expr>,
        branches: &'a [(Vec<Expr>, Expr)],
    ) -> Outcome<Option<&'a Expr>> {
        let operand = operand.map(|operand| self.evaluate(env, operand, None)).transpose()?;
        for (tests, result) in branches {
            let applies = match &operand {
                Some(operand) => self.is_one_of(env, operand, tests)?,
                None => self.holds(env, &tests[0])?,
            };
            if applies {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    pub(super) fn is_one_of(&self, env: &Env, operand: &Typed, values: &[Expr]) -> Outcome<bool> {
        for value in values {
            if operand.compare(&self.evaluate(env, value, None)?)?.is_eq() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `shared` holds the components that stand outside a table's rows.
    fn fill(&self, env: &Env, ty: &Rc<Type>, contents: &Contents, shared: &[(&Name, &Expr)]) -> Outcome<Typed> {
        if let [Item::Whole(value)] = &contents.items[..] {
            return self.evaluate_as(env, value, ty);
        }
        let result = Place::new(ty.initial());
        self.build(env, &result, contents, shared)?;
        result.get()
    }

    /// SAP builds `VALUE` in the target of the assignment, so an operand that names the target finds it cleared,
    /// or filled so far. Tells whether `value` was such an expression.
    pub(super) fn build_in_target(&self, env: &Env, target: &Place, value: &Expr) -> Outcome<bool> {
        let Expr::Constructor(constructor) = value else { return Ok(false) };
        let Form::Value(contents) = &constructor.form else { return Ok(false) };
        if matches!(contents.items[..], [] | [Item::Whole(_)])
            || constructor.spec.is_some() && self.constructed_type(env, constructor)? != target.ty
        {
            return Ok(false);
        }

        self.build(&self.with_helpers(env, &constructor.lets)?, target, contents, &[])?;
        Ok(true)
    }

    fn build(&self, env: &Env, result: &Place, contents: &Contents, shared: &[(&Name, &Expr)]) -> Outcome<()> {
        let start = match &contents.base {
            Some(base) => self.evaluate_as(env, base, &result.ty)?,
            None => result.ty.initial(),
        };
        result.set(start.value)?;

        if result.ty.is_table() {
            return self.iterate(env, &contents.loops, &mut |env| self.add_rows(env, result, &contents.items));
        }

        let mut components = shared.to_vec();
        for item in &contents.items {
            match item {
                Item::Component(name, value) if contents.loops.is_empty() => components.push((name, value)),
                _ => return unsupported("rows need a table"),
            }
        }

        for (name, value) in components {
            let field = result.components(name)?;
            field.set(self.evaluate_as(env, value, &field.ty)?.value)?;
        }
        Ok(())
    }

    fn add_rows(&self, env: &Env, table: &Place, items: &[Item]) -> Outcome<()> {
        let row_type = table.ty.row()?;
        let mut shared: Vec<(&Name, &Expr)> = Vec::new();
        for item in items {
            match item {
                Item::Component(name, value) => {
                    shared.retain(|(earlier, _)| *earlier != name);
                    shared.push((name, value));
                }
                Item::Row(contents) => {
                    let row = self.fill(env, &row_type, contents, &shared)?;
                    self.insert_by_key(table, row.value)?.ok_or(fault::DUPLICATE_KEY)?;
                }
                Item::Lines(rows) => self.insert_all(table, self.selected_values(env, rows)?)?,
                Item::Whole(_) => return unsupported("a row needs parentheses"),
            }
        }
        Ok(())
    }

    /// Calls `pass` for each pass of the nested `FOR` loops, or once if there is none.
    fn iterate(&self, env: &Env, loops: &[For], pass: LoopBody) -> Outcome<()> {
        let Some((For { variable, source, lets }, inner)) = loops.split_first() else { return pass(env) };
        let mut visit = |env: &Env| {
            self.count_step()?;
            self.iterate(&self.with_helpers(env, lets)?, inner, pass)
        };

        match source {
            Iteration::Count { start, then, condition, is_until } => {
                let env = &self.with_helpers(env, &[(variable.clone(), start.clone())])?;
                // `UNTIL` is tested after a pass, so there is always one.
                while *is_until || self.holds(env, condition)? {
                    visit(env)?;
                    self.assign(env, &Expr::Name(variable.clone()), then)?;
                    if *is_until && self.holds(env, condition)? {
                        break;
                    }
                }
            }
            Iteration::Rows { rows, index } => {
                let walk = self.walk(env, rows)?;
                while let Some((tabix, row)) = self.advance(&walk)? {
                    let mut env = env.with_helper(variable, loop_variable(variable, row)?);
                    if let Some(index) = index {
                        env = env.with_helper(index, Place::new(Typed::count(tabix)));
                    }
                    visit(&env)?;
                }
            }
            Iteration::Members(rows) => {
                let walk = self.walk_members(env, rows)?;
                while let Some((_, row)) = self.advance(&walk)? {
                    visit(&env.with_helper(variable, loop_variable(variable, row)?))?;
                }
            }
            Iteration::Groups { member, rows, grouping } => {
                for group in self.group(env, rows, grouping, &|row| Ok(env.with_helper(member, row.clone())))? {
                    let head =
                        if variable == member { group.members[0].1.clone() } else { Place::new(group.key.clone()) };
                    env.groups.enter(variable, &group);
                    visit(&env.with_helper(variable, head))?;
                }
            }
        }
        Ok(())
    }

    /// `NEW`, for a reference of the type `ty`.
    pub(super) fn create(&self, env: &Env, ty: &Rc<Type>, contents: &Contents) -> Outcome<Typed> {
        if let Kind::DataRef(target) = &ty.kind {
            return Ok(Typed::reference_to(Place::new(self.fill(env, target, contents, &[])?)));
        }

        let mut arguments = Vec::new();
        for item in &contents.items {
            arguments.push(match item {
                Item::Component(name, value) => Argument { name: Some(name.clone()), value: value.clone() },
                Item::Whole(value) => Argument { name: None, value: value.clone() },
                _ => return unsupported("a constructor takes no rows"),
            });
        }
        Ok(self.instantiate(env, &self.static_class(ty)?, &arguments)?.reference())
    }

    fn filter(&self, env: &Env, rows: &Rows, is_except: bool, filter_table: Option<&Expr>) -> Outcome<Typed> {
        let Some(condition) = &rows.filter else { return unsupported("FILTER needs a condition") };
        let candidates = match filter_table {
            Some(table) => self.envs_of_filter_rows(env, table)?,
            None => vec![env.clone()],
        };

        let (walk, mut kept) = (self.walk(env, &Rows { filter: None, ..rows.clone() })?, Vec::new());
        while let Some((_, row)) = self.advance(&walk)? {
            let mut is_met = false;
            for candidate in &candidates {
                is_met = is_met || self.holds(&candidate.with_row(row.clone()), condition)?;
            }
            if is_met != is_except {
                kept.push(row.value()?);
            }
        }
        Typed::table(&walk.table.ty, kept)
    }

    /// One `Env` for each row of a filter table, since the right sides of the condition name that row's components.
    fn envs_of_filter_rows(&self, env: &Env, table: &Expr) -> Outcome<Vec<Env>> {
        let mut envs = Vec::new();
        for row in self.table_place(env, table)?.get()?.rows()? {
            let mut env = env.with_helper(&"TABLE_LINE".into(), Place::new(row.clone()));
            for ((name, _), field) in row.ty.fields().iter().zip(row.fields()) {
                env = env.with_helper(name, Place::new(field));
            }
            envs.push(env);
        }
        Ok(envs)
    }

    pub(super) fn move_corresponding(
        &self,
        source: &Typed,
        target: &Place,
        mapping: &Mapping,
        keeps_rows: bool,
    ) -> Outcome<()> {
        if target.ty.is_table() {
            self.move_corresponding_rows(source, target, mapping, keeps_rows)
        } else {
            self.move_corresponding_components(source, target, mapping)
        }
    }

    fn move_corresponding_rows(
        &self,
        source: &Typed,
        target: &Place,
        mapping: &Mapping,
        keeps_rows: bool,
    ) -> Outcome<()> {
        if !keeps_rows {
            target.set(target.ty.initial().value)?;
        }

        let row_type = target.ty.row()?;
        for row in source.rows()? {
            let moved = Place::new(row_type.initial());
            if row.ty.fields().is_empty() && mapping.pairs.is_empty() {
                moved.assign(row)?;
            } else {
                self.move_corresponding(&row, &moved, mapping, false)?;
            }
            if !self.insert_unless_duplicate(target, moved.value()?)? && !mapping.discards_duplicates {
                return Err(fault::duplicate_among_rows());
            }
        }
        Ok(())
    }

    fn move_corresponding_components(&self, source: &Typed, target: &Place, mapping: &Mapping) -> Outcome<()> {
        // Components of the same name move first, and then those that `MAPPING` pairs.
        let is_excepted = |name: &str| mapping.except.iter().any(|except| **except == *name || &**except == "*");
        let mut pairs: Vec<_> = mapping.pairs.iter().map(|(to, from, inner)| (to, from, inner.as_ref())).collect();
        for (name, _) in target.ty.fields() {
            if !is_excepted(name) && source.ty.field(name).is_ok() && !mapping.pairs.iter().any(|(to, ..)| to == name) {
                pairs.insert(0, (name, name, None));
            }
        }

        let plain = Mapping { is_deep: mapping.is_deep, ..Mapping::default() };
        for (to, from, inner) in pairs {
            let to = target.components(to)?;
            let from = if &**from == "TABLE_LINE" {
                source.clone()
            } else {
                Place::new(source.clone()).components(from)?.get()?
            };
            match (&from.ty.kind, &to.ty.kind) {
                (Kind::Structure(_), Kind::Structure(_)) => {
                    self.move_corresponding(&from, &to, inner.unwrap_or(&plain), false)?;
                }
                (Kind::Table(_), Kind::Table(_)) if mapping.is_deep => {
                    self.move_corresponding(&from, &to, inner.unwrap_or(&plain), false)?;
                }
                _ => to.assign(from)?,
            }
        }
        Ok(())
    }
}

/// A field symbol points at the row, and a variable gets a copy of it.
fn loop_variable(name: &str, row: Place) -> Outcome<Place> {
    if name.starts_with('<') { Ok(row) } else { row.get().map(Place::new) }
}

pub fn cast(reference: Typed, ty: &Rc<Type>) -> Outcome<Typed> {
    let fits = match (&reference.value, &ty.kind) {
        (Value::Object(object), Kind::ObjectRef { class, .. }) => object.class.is_a(class),
        (Value::Reference(place), Kind::DataRef(target)) => target.is_generic() || *target == place.ty,
        _ => true,
    };
    if fits { convert(reference, ty) } else { Err(fault::INVALID_CAST) }
}
