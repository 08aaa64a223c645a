// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// A standard token with six decimals. Anyone may mint and burn, so a bridge needs no role.
contract PlainToken is ERC20 {
    constructor(string memory name_, string memory symbol_) ERC20(name_, symbol_) {}

    function decimals() public pure virtual override returns (uint8) {
        return 6;
    }

    function mint(address to, uint256 value) external returns (bool) {
        _mint(to, value);
        return true;
    }

    function burn(address from, uint256 value) external returns (bool) {
        _burn(from, value);
        return true;
    }
}
