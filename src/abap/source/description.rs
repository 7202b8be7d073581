//! A whole model in a form that other programs can read, so that they can check it.

use std::ops::Range;

use serde::Serialize;

use super::declarations::Declaration;
use super::test_classes::TestClass;
use super::{Block, Procedure, SourceModel, StatementKind};
use crate::abap::flow::Flow;

#[derive(Serialize)]
struct Description<'a> {
    statements: Vec<DescribedStatement<'a>>,
    blocks: &'a [Block],
    procedures: &'a [Procedure],
    declarations: &'a [Declaration],
    test_classes: Vec<TestClass>,
}

#[derive(Serialize)]
struct DescribedStatement<'a> {
    kind: StatementKind,
    span: Range<usize>,
    #[serde(flatten)]
    flow: &'a Flow,
}

impl SourceModel {
    /// Everything that the model knows. Its form follows the types, and may change with any release.
    pub fn description(&self) -> impl Serialize {
        let mut statements = Vec::new();
        for statement in self.statements() {
            statements.push(DescribedStatement {
                kind: statement.kind(),
                span: statement.span(),
                flow: statement.flow(),
            });
        }

        Description {
            statements,
            blocks: &self.blocks,
            procedures: &self.procedures,
            declarations: &self.declarations.all,
            test_classes: self.test_classes(),
        }
    }
}
