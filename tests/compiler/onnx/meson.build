test('operator-page', operator_page_writer, args: ['check', operator_page], suite: 'compiler')
